//! Faults in the text of a scenario or a trace.

/// A range of bytes in the text that was read.
pub type Span = std::ops::Range<usize>;

/// A fault in a scenario or a trace.
///
/// The message and the suggestion quote the input with its control characters escaped.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}; {suggestion}")]
#[non_exhaustive]
pub struct ParseError {
    /// What to underline. It lies on character boundaries, and is empty only if the text is blank.
    pub span: Span,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub suggestion: String,
}

pub(crate) type Result<T, E = ParseError> = std::result::Result<T, E>;

impl ParseError {
    pub(crate) fn new(span: Span, message: impl Into<String>, help: impl Into<String>) -> Self {
        ParseError { span, message: message.into(), suggestion: help.into() }
    }

    /// The number of the line, from 1, on which the fault starts in the text that was read.
    pub fn line(&self, text: &str) -> usize {
        let before = text.get(..self.span.start).unwrap_or(text);
        1 + before.replace("\r\n", "\n").matches(['\n', '\r']).count()
    }

    /// `word` is none of the `known` words of its kind.
    pub(crate) fn unknown<'a>(
        kind: &str,
        word: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        const LISTED: usize = 40;
        let known: Vec<_> = known.into_iter().collect();
        let suggestion = match nearest(word, &known) {
            Some(near) => format!("did you mean {}?", quote(near)),
            None if known.is_empty() => "the scenario has none".into(),
            None => {
                let more = if known.len() > LISTED { ", ..." } else { "" };
                format!("use one of: {}{more}", known[..known.len().min(LISTED)].join(", "))
            }
        };
        ParseError::new(0..word.len(), format!("{} is not {kind}", quote(word)), suggestion)
    }

    pub(crate) fn at(self, span: Span) -> Self {
        ParseError { span, ..self }
    }
}

/// The known word of which `word` is most likely a misspelling.
pub(crate) fn nearest<'a>(word: &str, known: &[&'a str]) -> Option<&'a str> {
    if word.len() > crate::limits::MAX_NAME_BYTES {
        return None;
    }
    let word = word.to_lowercase();
    let scored = known.iter().map(|&k| (strsim::osa_distance(&word, &k.to_lowercase()), k));
    let (distance, best) = scored.min_by_key(|&(distance, _)| distance)?;
    (distance <= (word.chars().count() + 1) / 3).then_some(best)
}

/// A word of the input, made short and harmless for a message.
pub(crate) fn quote(word: &str) -> String {
    const SHOWN: usize = 60;
    let escape = |c: char| match c {
        '\'' | '"' | '\\' => c.to_string(),
        _ => c.escape_debug().to_string(),
    };
    let shown: String = word.chars().take(SHOWN).map(escape).collect();
    format!("`{shown}{}`", if word.chars().nth(SHOWN).is_some() { "..." } else { "" })
}
