//! A place in a script, and the ways of moving on from it.

/// Of commands and expansions inside each other.
const DEEPEST_NESTING: usize = 40;
/// Its end is looked for this far, so that many a `((` with no end takes no long search each.
const LONGEST_ARITHMETIC: usize = 1024;
/// Outside quotes, each of these ends a word.
pub const DELIMITERS: &str = " \t\n;&|()<>";

/// The text is not a script, or is one beyond this parser.
pub struct Unreadable;

pub type Parsed<T> = Result<T, Unreadable>;

/// One whose body starts on the next line.
pub struct HereDocument {
    pub end: String,
    /// It was opened with `<<-`.
    pub is_indented: bool,
}

pub struct Cursor<'a> {
    pub rest: &'a str,
    pub depth: usize,
    pub here_documents: Vec<HereDocument>,
}

pub fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// Whether a variable may be called so.
pub fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(is_name_char)
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, depth: usize) -> Self {
        Self {
            rest: text,
            depth,
            here_documents: Vec::new(),
        }
    }

    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= DEEPEST_NESTING {
            return Err(Unreadable);
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    pub fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    pub fn take_char(&mut self) -> Parsed<&'a str> {
        let length = self.peek().ok_or(Unreadable)?.len_utf8();
        Ok(self.take(length))
    }

    pub fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    pub fn take_while(&mut self, is_taken: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest.find(|c| !is_taken(c)).unwrap_or(self.rest.len()))
    }

    /// Moves past `text` if that comes next.
    pub fn eat(&mut self, text: &str) -> bool {
        let is_next = self.rest.starts_with(text);
        if is_next {
            self.take(text.len());
        }
        is_next
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        self.eat(text).then_some(()).ok_or(Unreadable)
    }

    /// Whether `keyword` comes next, as a word of its own.
    pub fn is_at(&self, keyword: &str) -> bool {
        let after = self.rest.strip_prefix(keyword);
        after.is_some_and(|after| {
            after.is_empty()
                || after.starts_with(|c| DELIMITERS.contains(c))
                || after.starts_with("\\\n")
        })
    }

    pub fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.skip_blanks();
        self.is_at(keyword) && self.eat(keyword)
    }

    pub fn expect_keyword(&mut self, keyword: &str) -> Parsed<()> {
        self.eat_keyword(keyword).then_some(()).ok_or(Unreadable)
    }

    /// And continuations, and a comment.
    pub fn skip_blanks(&mut self) {
        while self.eat(" ") || self.eat("\t") || self.eat("\\\n") {}
        if self.peek() == Some('#') {
            self.take_while(|c| c != '\n');
        }
    }

    /// And the ends of lines, with the here-documents that follow them.
    pub fn skip_lines(&mut self) {
        self.skip_blanks();
        while self.eat("\n") {
            for document in std::mem::take(&mut self.here_documents) {
                self.skip_body(&document);
            }
            self.skip_blanks();
        }
    }

    fn skip_body(&mut self, document: &HereDocument) {
        while !self.rest.is_empty() {
            let mut line = self.take_while(|c| c != '\n');
            self.eat("\n");
            if document.is_indented {
                line = line.trim_start_matches('\t');
            }
            if line == document.end {
                return;
            }
        }
    }

    /// The inside of `(( … ))`. `None`, without moving, if the parentheses are those of subshells.
    pub fn take_arithmetic(&mut self) -> Option<&'a str> {
        let inside = self.rest.strip_prefix("((")?;
        let mut open = 0_usize;
        for (place, c) in inside.char_indices().take(LONGEST_ARITHMETIC) {
            match c {
                '(' => open += 1,
                ')' if open > 0 => open -= 1,
                ')' => {
                    self.rest = inside[place..].strip_prefix("))")?;
                    return Some(&inside[..place]);
                }
                _ => {}
            }
        }
        None
    }
}
