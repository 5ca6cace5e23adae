//! What an adapter wrote, as a message quotes it.

const QUOTED_CHARS: usize = 200;

pub(crate) fn cut(text: &str) -> String {
    match text.char_indices().nth(QUOTED_CHARS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}
