//! A word once it is expanded, as far as the image tells it.

/// Of a longer value, only the start is kept.
const LONGEST_VALUE: usize = 16 << 10;
/// Of a command or an array. The rest count as unknown.
const MOST_WORDS: usize = 256;

/// From most to least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Knowledge {
    Known,
    /// It holds a variable that nothing sets. It is right unless the container is given that.
    Assumed,
    /// It is one word, which starts with the text.
    Start,
    /// It is any number of words.
    Nothing,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Value {
    text: String,
    pub knowledge: Knowledge,
}

impl Value {
    fn empty(knowledge: Knowledge) -> Self {
        Self {
            text: String::new(),
            knowledge,
        }
    }

    pub fn known(text: &str) -> Self {
        Self::empty(Knowledge::Known).with_text(text)
    }

    pub fn unset() -> Self {
        Self::empty(Knowledge::Assumed)
    }

    pub fn unknown() -> Self {
        Self::empty(Knowledge::Start)
    }

    pub fn unknown_words() -> Self {
        Self::empty(Knowledge::Nothing)
    }

    pub fn of(text: Option<&str>) -> Self {
        text.map_or_else(Self::unknown, Self::known)
    }

    /// Another text that is known as well as this one is.
    pub fn with_text(&self, text: &str) -> Self {
        let kept = text.floor_char_boundary(LONGEST_VALUE);
        let mut knowledge = self.knowledge;
        if kept < text.len() {
            knowledge = knowledge.max(Knowledge::Start);
        }
        Self {
            text: text[..kept].to_owned(),
            knowledge,
        }
    }

    /// What it is in a container that is given nothing more.
    pub fn text(&self) -> Option<&str> {
        (self.knowledge <= Knowledge::Assumed).then_some(&self.text)
    }

    /// What it is, if that rests on no unset variable.
    pub fn certain(&self) -> Option<&str> {
        (self.knowledge == Knowledge::Known).then_some(&self.text)
    }

    /// As much of it as is known.
    pub fn start(&self) -> &str {
        &self.text
    }

    pub fn is_empty(&self) -> Option<bool> {
        if self.text.is_empty() {
            self.text().map(str::is_empty)
        } else {
            Some(false)
        }
    }

    pub fn is_one_word(&self) -> bool {
        self.knowledge != Knowledge::Nothing
    }

    pub fn push(&mut self, more: &Self) {
        if self.text().is_some() {
            let kept = more
                .text
                .floor_char_boundary(LONGEST_VALUE - self.text.len());
            self.text.push_str(&more.text[..kept]);
            if kept < more.text.len() {
                self.knowledge = Knowledge::Start;
            }
        }
        self.knowledge = self.knowledge.max(more.knowledge);
    }

    /// As one word.
    pub fn joined(values: &[Self], separator: &str) -> Self {
        let mut joined = Self::known("");
        for (place, value) in values.iter().enumerate() {
            if place > 0 {
                joined.push(&Self::known(separator));
            }
            joined.push(value);
        }
        joined.knowledge = joined.knowledge.min(Knowledge::Start);
        joined
    }
}

/// Puts unknown words in place of those past the most that a list may have.
pub fn bound(values: &mut Vec<Value>) {
    if values.len() > MOST_WORDS {
        values.truncate(MOST_WORDS - 1);
        values.push(Value::unknown_words());
    }
}

/// The words from a place on.
pub fn skip(values: &[Value], count: usize) -> Vec<Value> {
    if values.iter().take(count).all(Value::is_one_word) {
        values.get(count..).unwrap_or_default().to_vec()
    } else {
        vec![Value::unknown_words()]
    }
}

/// As a program gets them.
pub fn as_argv(values: &[Value]) -> Vec<Option<String>> {
    let word = |value: &Value| value.certain().map(str::to_owned);
    values.iter().map(word).collect()
}

pub fn from_argv(words: &[Option<String>]) -> Vec<Value> {
    let words = words.iter().take(MOST_WORDS + 1);
    let mut values = words.map(|word| Value::of(word.as_deref())).collect();
    bound(&mut values);
    values
}

/// What it costs to copy or compare them, in steps.
pub fn weight(values: &[Value]) -> usize {
    const BYTES_IN_A_STEP: usize = 64;
    let weight_of = |value: &Value| 1 + value.text.len() / BYTES_IN_A_STEP;
    values.iter().map(weight_of).sum()
}
