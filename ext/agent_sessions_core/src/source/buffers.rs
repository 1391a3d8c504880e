//! The buffers that a thread reads and parses in. They are kept from file to file, so they stay in its core's cache.

use std::cell::Cell;

use super::lines::Piece;
use crate::json::Parser;

/// A buffer that one huge line has grown is not worth keeping.
const MOST_KEPT_BYTES: usize = 1024 * 1024;

thread_local!(static SPARE: Cell<(Piece, Parser)> = Cell::default());

/// Lends this thread's buffers. A call within a call gets new ones.
pub fn with_buffers<T>(work: impl FnOnce(&mut Piece, &mut Parser) -> T) -> T {
    let (mut piece, mut parser) = SPARE.take();
    let result = work(&mut piece, &mut parser);
    if piece.capacity() <= MOST_KEPT_BYTES {
        SPARE.set((piece, parser));
    }
    result
}
