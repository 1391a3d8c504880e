//! Opening a log, whatever it is compressed or encoded with.

use std::borrow::Borrow;
use std::fs::{File, Metadata};
use std::io::{self, Cursor, ErrorKind, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;
use flate2::read::MultiGzDecoder;

use crate::model::Warning;
use crate::{Context, os};

const ZSTD_MAGIC: &[u8] = &[0x28, 0xb5, 0x2f, 0xfd];
const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b, 0x08];

pub type Stream = Box<dyn Read + Send>;

/// Reads a file from an offset that it keeps itself, so that a forked child cannot move it.
pub struct FromOffset<F> {
    file: F,
    offset: u64,
}

impl<F> FromOffset<F> {
    pub fn new(file: F, offset: u64) -> Self {
        Self { file, offset }
    }
}

impl<F: Borrow<File>> Read for FromOffset<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        os::read_at(self.file.borrow(), buffer, self.offset).inspect(|count| self.offset += *count as u64)
    }
}

/// The outcome of reading something that need not exist. Any other failure is reported.
pub fn if_present<T>(cx: &Context, path: &Path, result: io::Result<T>) -> Option<T> {
    let is_absent = |error: &io::Error| matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory);
    if let Err(error) = &result
        && !is_absent(error)
    {
        cx.report(Warning::of_io(path, error));
    }
    result.ok()
}

pub fn stat(cx: &Context, path: &Path) -> Option<Metadata> {
    if_present(cx, path, path.metadata())
}

/// Unlike `Path::exists`, this does not take a closed folder for an empty one in silence.
pub fn exists(cx: &Context, path: &Path) -> bool {
    stat(cx, path).is_some()
}

pub fn is_folder(cx: &Context, path: &Path) -> bool {
    stat(cx, path).is_some_and(|stat| stat.is_dir())
}

/// Opens a regular file and tells its size. Never waits on a FIFO or a device.
pub fn open(path: &Path) -> io::Result<(File, u64)> {
    let file = os::open_without_blocking(path)?;
    match file.metadata()? {
        stat if stat.is_file() => Ok((file, stat.len())),
        stat if stat.is_dir() => Err(ErrorKind::IsADirectory.into()),
        _ => Err(io::Error::other("not a regular file")),
    }
}

/// Whether a file that begins with `head` needs [`decoded`].
pub fn is_wrapped(head: &[u8]) -> bool {
    is_compressed(head) || head.starts_with(&[0xff, 0xfe]) || head.starts_with(&[0xfe, 0xff])
}

pub fn is_compressed(head: &[u8]) -> bool {
    is_zstd(head) || head.starts_with(GZIP_MAGIC)
}

/// Parallel compressors put a skippable frame first.
fn is_zstd(head: &[u8]) -> bool {
    head.starts_with(ZSTD_MAGIC) || matches!(head, [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..])
}

/// The UTF-8 inside a zstd, gzip or UTF-16 file, of which `head` has already been read.
pub fn decoded(head: Vec<u8>, rest: Stream) -> io::Result<Stream> {
    let (zstd, gzip) = (is_zstd(&head), head.starts_with(GZIP_MAGIC));
    let whole = Cursor::new(head).chain(rest);
    Ok(match (zstd, gzip) {
        (true, _) => Box::new(zstd::Decoder::new(whole)?),
        (_, true) => Box::new(MultiGzDecoder::new(whole)),
        _ => Box::new(DecodeReaderBytes::new(whole)),
    })
}

/// A file's text, whatever it is wrapped in.
pub fn open_decoded(path: &Path) -> io::Result<Stream> {
    let (mut file, mut head) = (open(path)?.0, Vec::new());
    file.by_ref().take(ZSTD_MAGIC.len() as u64).read_to_end(&mut head)?;
    let rest = Box::new(FromOffset::new(file, head.len() as u64));
    if is_wrapped(&head) { decoded(head, rest) } else { Ok(Box::new(Cursor::new(head).chain(rest))) }
}

/// The bytes of a file, or `Err(size)` inside when there are more than `limit`.
pub fn read(path: &Path, limit: usize) -> io::Result<Result<Vec<u8>, u64>> {
    let (file, size) = open(path)?;
    if size > limit as u64 {
        return Ok(Err(size));
    }
    read_up_to(file, size as usize, limit)
}

/// [`read`], as UTF-8 if it is wrapped. The limit holds for both.
pub fn read_decoded(path: &Path, limit: usize) -> io::Result<Result<Vec<u8>, u64>> {
    match read(path, limit)? {
        Ok(bytes) if is_wrapped(&bytes) => read_up_to(decoded(bytes, Box::new(io::empty()))?, 0, limit),
        other => Ok(other),
    }
}

fn read_up_to(source: impl Read, expected: usize, limit: usize) -> io::Result<Result<Vec<u8>, u64>> {
    let mut bytes = Vec::with_capacity(expected + 1);
    source.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    Ok(if bytes.len() > limit { Err(bytes.len() as u64) } else { Ok(bytes) })
}

/// About the first `limit` bytes of a file, as UTF-8 if it is wrapped.
pub fn head(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (open(path)?.0, Vec::new());
    file.by_ref().take(limit).read_to_end(&mut bytes)?;
    if is_wrapped(&bytes) {
        decoded(std::mem::take(&mut bytes), Box::new(file))?.take(limit).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

/// A small text file, trimmed. `None` if it is empty or cannot be read.
pub fn read_line(cx: &Context, path: &Path) -> Option<String> {
    let bytes = if_present(cx, path, read_decoded(path, 64 * 1024))?.ok()?;
    Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').trim().to_owned())
        .filter(|text| !text.is_empty())
}
