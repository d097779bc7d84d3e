//! From the words of a script to the words that a command gets.

use super::pattern::Pattern;
use super::state::State;
use super::syntax::{
    Command, Fallback, Operation, Parameter, Part, Quoting, Status, Word, is_name,
};
use super::value::{Knowledge, Value, bound, skip, weight};
use super::walk::Walk;

const DEFAULT_SEPARATORS: &str = " \t\n";

/// Part of a word, after expansion and before splitting.
enum Piece {
    /// Written in the script, or quoted. It is not split.
    Whole(Value, Quoting),
    /// From an expansion outside quotes.
    Loose(Value),
    /// Between the words of `"$@"`.
    Gap,
}

/// One word in the making.
struct Field {
    value: Value,
    pattern: Pattern,
    /// An expansion to nothing makes no word, unless it is quoted.
    exists: bool,
}

impl Field {
    fn new() -> Self {
        Self {
            value: Value::known(""),
            pattern: Pattern::default(),
            exists: false,
        }
    }

    fn push(&mut self, value: &Value, quoting: Quoting) {
        self.value.push(value);
        self.pattern.push(value.start(), quoting);
        self.exists |= quoting == Quoting::Quoted || value.is_empty() != Some(true);
    }
}

impl Walk<'_> {
    pub fn expand_words(&mut self, words: &[Word], state: &mut State) -> Vec<Value> {
        let mut values = Vec::new();
        for word in words {
            let pieces = self.pieces(word, state);
            for field in split(pieces, state) {
                if field.value.text().is_none() || field.pattern.literal().is_some() {
                    values.push(field.value);
                } else {
                    values.extend(self.glob(&field.value, &field.pattern, state));
                }
            }
        }
        bound(&mut values);
        values
    }

    /// As in an assignment, where nothing is split.
    pub fn expand_whole(&mut self, word: &Word, state: &mut State) -> Value {
        let field = self.expand_to_field(word, state);
        Value::joined(&[field.value], "")
    }

    /// `None` if that cannot be told.
    pub fn matches(&mut self, pattern: &Word, subject: &Value, state: &mut State) -> Option<bool> {
        if pattern.as_bare() == Some("*") {
            return Some(true);
        }
        let pattern = self.expand_pattern(pattern, state)?;
        self.spend(pattern.weight(subject.start()));
        pattern.matches(subject.text()?)
    }

    pub fn expand_pattern(&mut self, word: &Word, state: &mut State) -> Option<Pattern> {
        let field = self.expand_to_field(word, state);
        field.value.text().map(|_| field.pattern)
    }

    fn expand_to_field(&mut self, word: &Word, state: &mut State) -> Field {
        let mut field = Field::new();
        for piece in self.pieces(word, state) {
            match piece {
                Piece::Whole(value, quoting) => field.push(&value, quoting),
                Piece::Loose(value) => field.push(&value, Quoting::Bare),
                Piece::Gap => field.push(&Value::known(" "), Quoting::Quoted),
            }
        }
        field
    }

    fn pieces(&mut self, word: &Word, state: &mut State) -> Vec<Piece> {
        self.deeper(1, |walk| {
            let mut pieces = Vec::new();
            for (part, quoting) in &word.0 {
                if !walk.spend(1) {
                    break;
                }
                pieces.extend(walk.pieces_of_part(part, *quoting, state));
            }
            pieces
        })
    }

    fn pieces_of_part(&mut self, part: &Part, quoting: Quoting, state: &mut State) -> Vec<Piece> {
        let value = match part {
            Part::Parameter(parameter) => return self.parameter(parameter, quoting, state),
            Part::Text(text) => {
                let text = [Value::known(text)];
                self.spend(weight(&text));
                return text.map(|text| Piece::Whole(text, quoting)).into();
            }
            Part::Printed(command) => self.printed_by(command, state),
            Part::Pipe(command) => {
                self.subshell(command, state);
                Value::known("/dev/fd/63")
            }
            Part::Arithmetic(expression) => self.arithmetic(expression, state),
            Part::Unknown => Value::unknown(),
        };
        self.as_pieces(vec![value], quoting)
    }

    fn as_pieces(&mut self, values: Vec<Value>, quoting: Quoting) -> Vec<Piece> {
        let mut pieces = Vec::new();
        for value in values {
            // Outside quotes, each character may come to be a word.
            self.spend(match quoting {
                Quoting::Quoted => weight(std::slice::from_ref(&value)),
                Quoting::Bare => 1 + value.start().len() / 2,
            });
            if !pieces.is_empty() {
                pieces.push(Piece::Gap);
            }
            pieces.push(match quoting {
                Quoting::Quoted => Piece::Whole(value, quoting),
                Quoting::Bare => Piece::Loose(value),
            });
        }
        pieces
    }

    /// It leaves the command's status in the state, for an assignment to end with.
    fn printed_by(&mut self, command: &Command, state: &mut State) -> Value {
        self.is_plain = false;
        let outer_printed = state.printed.replace(Value::known(""));
        let ends = self.subshell(command, state);
        state.printed = outer_printed;
        let Some(last) = ends.last() else {
            return Value::unknown();
        };
        let status_is_agreed = ends.iter().all(|end| end.status == last.status);
        state.status = last.status.filter(|_| status_is_agreed);
        state.runs.clone_from(&last.runs);
        // What a command prints when it fails is not what the script goes on with.
        let mut succeeding = ends
            .iter()
            .filter(|end| end.status != Some(Status::Failure));
        let printed = &succeeding.next().unwrap_or(last).printed;
        match printed {
            Some(value) if succeeding.all(|end| end.printed == *printed) => {
                value.with_text(value.start().trim_end_matches('\n'))
            }
            _ => Value::unknown(),
        }
    }

    fn parameter(
        &mut self,
        parameter: &Parameter,
        quoting: Quoting,
        state: &mut State,
    ) -> Vec<Piece> {
        let values = self.values_of(parameter, state);
        self.spend(weight(&values));
        let index = parameter.index.as_deref();
        let is_list = parameter.name == "@" || index == Some("@");
        let is_joined_list = parameter.name == "*" || index == Some("*");
        let whole = match &values[..] {
            [] if !is_list && !is_joined_list => unset_value(&parameter.name),
            _ => Value::joined(&values, " "),
        };
        let stays_list = is_list || (is_joined_list && quoting == Quoting::Bare);
        let as_it_is = if stays_list {
            values.clone()
        } else {
            vec![whole.clone()]
        };
        let result = match &parameter.operation {
            Operation::Value => as_it_is,
            Operation::Length if is_list || is_joined_list => vec![count(&values)],
            Operation::Length => vec![number(whole.text().map(|text| text.chars().count()))],
            Operation::IfUnset {
                fallback,
                or_empty,
                word,
            } => {
                let is_unset = match whole.is_empty() {
                    Some(true) => Some(*or_empty || values.is_empty()),
                    other => other,
                };
                match (is_unset, fallback) {
                    (Some(true), Fallback::Use) | (Some(false), Fallback::Omit) => {
                        return self.fallback(word, quoting, state);
                    }
                    (Some(true), Fallback::Assign) => {
                        let value = vec![self.expand_whole(word, state)];
                        state.set(&parameter.name, value.clone());
                        value
                    }
                    (Some(true), Fallback::Omit) => vec![Value::known("")],
                    // The script would exit, so it is run only where the variable is given.
                    (Some(true), Fallback::Refuse) => {
                        state.forget(&parameter.name);
                        vec![Value::unknown()]
                    }
                    (None, Fallback::Omit) => vec![Value::unknown()],
                    (Some(false) | None, _) => as_it_is,
                }
            }
            Operation::Trim(side, extent, pattern) => {
                let pattern = self.expand_pattern(pattern, state);
                let trim = |value: &Value| {
                    let pattern = pattern.as_ref()?;
                    self.spend(pattern.weight(value.start())).then_some(())?;
                    Some(value.with_text(pattern.trim(value.text()?, *side, *extent)?))
                };
                let trimmed = as_it_is.iter().map(trim);
                trimmed
                    .map(|value| value.unwrap_or_else(Value::unknown))
                    .collect()
            }
            Operation::Slice(range) => {
                let range = Slice::parse(&self.expand_whole(range, state));
                match range {
                    Some(range) if parameter.name == "@" => {
                        range.of_words(&[vec![state.name.clone()], values].concat())
                    }
                    Some(range) if is_list => range.of_words(&values),
                    Some(range) if !is_joined_list => vec![range.of_text(&whole)],
                    _ => vec![Value::unknown_words()],
                }
            }
            Operation::Unknown => as_it_is.iter().map(|_| Value::unknown()).collect(),
        };
        self.as_pieces(result, quoting)
    }

    /// The word of `${NAME:-WORD}`, whose bare text is split as any expansion is.
    fn fallback(&mut self, word: &Word, quoting: Quoting, state: &mut State) -> Vec<Piece> {
        let mut pieces = vec![Piece::Whole(Value::known(""), quoting)];
        for piece in self.pieces(word, state) {
            match piece {
                Piece::Whole(value, Quoting::Bare) => {
                    pieces.extend(self.as_pieces(vec![value], quoting));
                }
                other => pieces.push(other),
            }
        }
        pieces
    }

    /// Empty if it is unset.
    fn values_of(&mut self, parameter: &Parameter, state: &State) -> Vec<Value> {
        let values = self.look_up(&parameter.name, state);
        if parameter.is_indirect {
            // `${!PREFIX@}` lists names, and `${!ARRAY[@]}` lists indices.
            let is_listing = parameter.index.is_some() || parameter.operation == Operation::Unknown;
            return match values.first().and_then(Value::text) {
                Some(name) if !is_listing => self.look_up(name, state),
                _ => vec![Value::unknown_words()],
            };
        }
        match parameter.index.as_deref() {
            Some("@" | "*") => values,
            None if matches!(parameter.name.as_str(), "@" | "*") => values,
            index => match index.unwrap_or("0").parse() {
                Ok(place) => nth(&values, place),
                Err(_) => vec![Value::unknown()],
            },
        }
    }

    fn look_up(&self, name: &str, state: &State) -> Vec<Value> {
        if let Ok(place) = name.parse::<usize>() {
            return match place.checked_sub(1) {
                Some(place) => nth(&state.args, place),
                None => vec![state.name.clone()],
            };
        }
        match name {
            "@" | "*" => state.args.to_vec(),
            "#" => vec![count(&state.args)],
            "?" if state.status == Some(Status::Success) => vec![Value::known("0")],
            "UID" | "EUID" if self.shell == "bash" && state.get(name).is_empty() => {
                vec![number(Some(self.process.viewer.uid))]
            }
            _ if is_name(name) => state.get(name),
            _ => vec![Value::unknown()],
        }
    }

    /// Only sums and differences are worked out. Each variable in an assignment is forgotten.
    pub fn arithmetic(&mut self, expression: &str, state: &mut State) -> Value {
        if !self.spend(expression.len()) {
            return Value::unknown();
        }
        if ["=", "++", "--"]
            .iter()
            .any(|sign| expression.contains(sign))
        {
            let words = expression.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            words
                .filter(|word| is_name(word))
                .for_each(|name| state.forget(name));
            return Value::unknown();
        }
        let term = |text: &str| -> Option<i64> {
            let text = text.trim();
            if let Ok(number) = text.parse() {
                return Some(number);
            }
            let values = self.look_up(text.trim_start_matches('$'), state);
            values.first()?.certain()?.parse().ok()
        };
        let difference = |text: &str| {
            let mut terms = text.split('-').map(term);
            let first = terms.next()??;
            terms.try_fold(first, |rest, term| rest.checked_sub(term?))
        };
        let mut differences = expression.split('+').map(difference);
        number(differences.try_fold(0_i64, |sum, term| sum.checked_add(term?)))
    }
}

/// Scripts add to the loader's path whether or not it is set, and the loader is modelled with none.
fn unset_value(name: &str) -> Value {
    let is_argument = name.starts_with(|c: char| c.is_ascii_digit());
    if is_argument || name == "LD_LIBRARY_PATH" {
        Value::known("")
    } else {
        Value::unset()
    }
}

fn nth(values: &[Value], place: usize) -> Vec<Value> {
    if !values.iter().take(place).all(Value::is_one_word) {
        return vec![Value::unknown()];
    }
    values.get(place).cloned().into_iter().collect()
}

fn count(values: &[Value]) -> Value {
    number(
        values
            .iter()
            .all(Value::is_one_word)
            .then_some(values.len()),
    )
}

fn number(number: Option<impl ToString>) -> Value {
    Value::of(number.map(|number| number.to_string()).as_deref())
}

fn split(pieces: Vec<Piece>, state: &State) -> Vec<Field> {
    let separators = match state.variables.get("IFS") {
        Some(variable) => variable.values.first().and_then(Value::text),
        None => None,
    };
    let separators: Vec<char> = separators
        .unwrap_or(DEFAULT_SEPARATORS)
        .chars()
        .take(16)
        .collect();
    let mut fields = Vec::new();
    let mut field = Field::new();
    for piece in pieces {
        match piece {
            Piece::Whole(value, quoting) => field.push(&value, quoting),
            Piece::Gap => fields.push(std::mem::replace(&mut field, Field::new())),
            Piece::Loose(value) => {
                for (place, text) in value.start().split(&separators[..]).enumerate() {
                    if place > 0 {
                        fields.push(std::mem::replace(&mut field, Field::new()));
                    }
                    let mut part = value.with_text(text);
                    part.knowledge = part.knowledge.min(Knowledge::Assumed);
                    field.push(&part, Quoting::Bare);
                }
                if value.text().is_none() {
                    field.push(&Value::unknown_words(), Quoting::Bare);
                }
            }
        }
    }
    fields.push(field);
    fields.retain(|field| field.exists);
    fields
}

/// `OFFSET[:LENGTH]`, where neither counts from the end.
struct Slice {
    offset: usize,
    length: usize,
}

impl Slice {
    fn parse(range: &Value) -> Option<Self> {
        let mut numbers = range
            .text()?
            .split(':')
            .map(|text| text.trim().parse().ok());
        Some(Self {
            offset: numbers.next()??,
            length: numbers.next().unwrap_or(Some(usize::MAX))?,
        })
    }

    fn of_words(&self, values: &[Value]) -> Vec<Value> {
        let mut words = skip(values, self.offset);
        words.truncate(self.length);
        words
    }

    fn of_text(&self, value: &Value) -> Value {
        let Some(text) = value.text() else {
            return Value::unknown();
        };
        let part: String = text.chars().skip(self.offset).take(self.length).collect();
        value.with_text(&part)
    }
}
