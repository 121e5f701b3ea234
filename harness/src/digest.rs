//! Names for contents, and seeds drawn from seeds.

use sha2::{Digest, Sha256};

/// The SHA-256 of a list of byte strings, in hexadecimal. Each is hashed with its length.
pub fn digest(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.as_ref().len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A seed for one named use. It is short enough to type, and tells nothing about `seed`.
pub fn derive(seed: u64, purpose: &str) -> u64 {
    let digest = digest([&seed.to_le_bytes(), purpose.as_bytes()]);
    u64::from_str_radix(&digest[..8], 16).expect("a digest is hexadecimal")
}
