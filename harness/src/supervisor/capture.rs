//! Keeps the beginning and the end of what a program prints, however much that is.

use std::collections::VecDeque;
use std::io::{self, PipeReader, Read};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

/// The reading end of a program's output.
pub struct Capture {
    /// `None` once the output has ended.
    pipe: Option<PipeReader>,
    /// How many bytes are kept of each end.
    kept: usize,
    head: Vec<u8>,
    tail: VecDeque<u8>,
    total: usize,
}

impl Capture {
    pub fn new(pipe: PipeReader, kept: usize) -> Self {
        Self { pipe: Some(pipe), kept, head: Vec::new(), tail: VecDeque::new(), total: 0 }
    }

    pub fn has_ended(&self) -> bool {
        self.pipe.is_none()
    }

    /// How many bytes have come since the last [`take`](Self::take).
    pub fn total(&self) -> usize {
        self.total
    }

    /// Waits until there is output, `other` is readable or the time is up, and reads some of the
    /// output. Returns whether `other` is readable.
    pub fn wait(
        &mut self,
        other: Option<std::os::fd::BorrowedFd>,
        time: Duration,
    ) -> io::Result<bool> {
        let mut watched =
            Vec::from_iter(other.iter().map(|other| PollFd::new(other, PollFlags::IN)));
        watched.extend(self.pipe.iter().map(|pipe| PollFd::new(pipe, PollFlags::IN)));
        let timeout = Timespec::try_from(time).map_err(io::Error::other)?;
        rustix::io::retry_on_intr(|| poll(&mut watched, Some(&timeout)))?;
        let ready = Vec::from_iter(watched.iter().map(|watched| !watched.revents().is_empty()));
        if let Some(pipe) = self.pipe.as_mut().filter(|_| ready[ready.len() - 1]) {
            // A pipe holds no more than this, so one read empties it.
            let mut bytes = vec![0; 64 << 10];
            match pipe.read(&mut bytes)? {
                0 => self.pipe = None,
                len => self.keep(&bytes[..len]),
            }
        }
        Ok(other.is_some() && ready[0])
    }

    fn keep(&mut self, bytes: &[u8]) {
        self.total += bytes.len();
        let (head, rest) = bytes.split_at(bytes.len().min(self.kept - self.head.len()));
        self.head.extend(head);
        self.tail.extend(&rest[rest.len().saturating_sub(self.kept)..]);
        self.tail.drain(..self.tail.len().saturating_sub(self.kept));
    }

    /// The text so far, with a count of what was dropped from its middle. It then starts afresh.
    pub fn take(&mut self) -> io::Result<String> {
        self.wait(None, Duration::ZERO)?;
        let mut bytes = std::mem::take(&mut self.head);
        let dropped = std::mem::take(&mut self.total) - bytes.len() - self.tail.len();
        if dropped > 0 {
            bytes.extend(format!("\n[{dropped} bytes dropped]\n").bytes());
        }
        bytes.extend(self.tail.drain(..));
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn the_end_of_a_long_log_is_kept() {
        let (reader, mut writer) = io::pipe().unwrap();
        let mut capture = Capture::new(reader, 6);
        for text in ["start", " and on and on", " and on", ": error"] {
            writer.write_all(text.as_bytes()).unwrap();
            capture.wait(None, Duration::ZERO).unwrap();
        }
        assert_eq!(capture.take().unwrap(), "start \n[21 bytes dropped]\n error");
        assert_eq!(capture.take().unwrap(), "");
    }
}
