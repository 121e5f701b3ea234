//! Room for whatever your two searches share.
