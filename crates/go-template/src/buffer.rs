use std::fmt;
use std::ops::Deref;

use crate::limits::{self, Excess};
use crate::{Result, Value};

/// Text under construction, on the meter. Once it would pass the limit on strings it takes nothing
/// more, so that writers need not check each piece: the failure comes out at the end.
#[derive(Default)]
pub(crate) struct Buffer {
    bytes: Vec<u8>,
    overflowed: bool,
}

impl Buffer {
    /// The string that `write` produces.
    pub(crate) fn build(write: impl FnOnce(&mut Self)) -> Result<Value> {
        let mut buffer = Self::default();
        write(&mut buffer);
        buffer.finish()
    }

    /// The pieces, with `separator` between them.
    pub(crate) fn join(
        pieces: impl IntoIterator<Item: AsRef<[u8]>>,
        separator: &[u8],
    ) -> Result<Value> {
        let mut buffer = Self::default();
        let mut gap: &[u8] = b"";
        for piece in pieces {
            limits::spend(1);
            buffer.push(gap);
            buffer.push(piece);
            buffer.check()?;
            gap = separator;
        }
        buffer.finish()
    }

    pub(crate) fn push(&mut self, bytes: impl AsRef<[u8]>) {
        let bytes = bytes.as_ref();
        if self.reserve(bytes.len()) {
            self.bytes.extend_from_slice(bytes);
        }
    }

    pub(crate) fn push_char(&mut self, c: char) {
        self.push(c.encode_utf8(&mut [0; 4]));
    }

    pub(crate) fn push_repeated(&mut self, bytes: &[u8], count: usize) {
        let total = bytes.len().saturating_mul(count);
        if total > 0 && self.reserve(total) {
            let start = self.bytes.len();
            self.bytes.extend_from_slice(bytes);
            while self.bytes.len() < start + total {
                let written = self.bytes.len() - start;
                self.bytes
                    .extend_from_within(start..start + written.min(total - written));
            }
        }
    }

    /// Serves `write!`, with no result to ignore.
    pub(crate) fn write_fmt(&mut self, arguments: fmt::Arguments<'_>) {
        self.overflowed |= fmt::write(self, arguments).is_err();
    }

    fn reserve(&mut self, extra: usize) -> bool {
        extra <= self.bytes.capacity() - self.bytes.len() || self.grow(extra)
    }

    fn grow(&mut self, extra: usize) -> bool {
        let (length, capacity) = (self.bytes.len(), self.bytes.capacity());
        self.overflowed |= extra > limits::STRING_BYTES - length;
        if !self.overflowed {
            let wanted = (length + extra)
                .max(2 * capacity)
                .clamp(64, limits::STRING_BYTES);
            self.bytes.reserve_exact(wanted - length);
            limits::hold(self.bytes.capacity() - capacity);
        }
        !self.overflowed
    }

    /// For a buffer that takes in the text of `part`, which may have been cut short.
    pub(crate) fn inherit_overflow(&mut self, part: &Self) {
        self.overflowed |= part.overflowed;
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.overflowed {
            Err(Excess::String.into())
        } else {
            Ok(())
        }
    }

    pub(crate) fn finish(self) -> Result<Value> {
        self.check()?;
        Ok(self.bytes.as_slice().into())
    }

    pub(crate) fn into_bytes(mut self) -> Result<Vec<u8>> {
        self.check()?;
        limits::release(self.bytes.capacity());
        Ok(std::mem::take(&mut self.bytes))
    }
}

impl Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes
    }
}

impl fmt::Write for Buffer {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push(text);
        Ok(())
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        limits::release(self.bytes.capacity());
    }
}
