//! `test`, `[ … ]` and `[[ … ]]`. An answer of `None` is one that the image does not decide.

use super::pattern::Pattern;
use super::state::State;
use super::syntax::{Status, Word};
use super::value::Value;
use super::walk::Walk;

const COMPARISONS: [&str; 15] = [
    "=", "==", "!=", "=~", "<", ">", "-eq", "-ne", "-lt", "-le", "-gt", "-ge", "-nt", "-ot", "-ef",
];
/// A test of more words is not decided.
const MOST_TERMS: usize = 128;

type Answer = Option<bool>;

struct Term {
    value: Value,
    /// Inside `[[ … ]]`, what stands after `==` is a pattern.
    pattern: Option<Pattern>,
}

impl Term {
    fn is(&self, operators: &[&str]) -> bool {
        let text = self.value.certain();
        text.is_some_and(|text| operators.contains(&text))
    }
}

impl Walk<'_> {
    pub fn test(&mut self, args: &[Value], state: &State) -> Option<Status> {
        if !args.iter().all(Value::is_one_word) {
            return None;
        }
        let term = |value: &Value| Term {
            value: value.clone(),
            pattern: None,
        };
        let terms: Vec<Term> = args.iter().map(term).collect();
        self.evaluate(&terms, state)
    }

    pub fn extended_test(&mut self, words: &[Word], state: &mut State) -> Option<Status> {
        let mut terms: Vec<Term> = Vec::new();
        for word in words {
            let is_pattern = terms.last().is_some_and(|last| last.is(&["=", "==", "!="]));
            terms.push(if is_pattern {
                Term {
                    value: Value::unknown(),
                    pattern: self.expand_pattern(word, state),
                }
            } else {
                Term {
                    value: self.expand_whole(word, state),
                    pattern: None,
                }
            });
        }
        self.evaluate(&terms, state)
    }

    fn evaluate(&mut self, terms: &[Term], state: &State) -> Option<Status> {
        if terms.len() > MOST_TERMS {
            return None;
        }
        let mut test = Test {
            walk: self,
            state,
            rest: terms,
        };
        let answer = test.any()?;
        test.rest.is_empty().then_some(status_of(answer))
    }
}

pub fn status_of(holds: bool) -> Status {
    if holds {
        Status::Success
    } else {
        Status::Failure
    }
}

struct Test<'a, 'b> {
    walk: &'a mut Walk<'b>,
    state: &'a State,
    rest: &'a [Term],
}

impl Test<'_, '_> {
    fn eat(&mut self, operators: &[&str]) -> bool {
        let is_next = self.rest.first().is_some_and(|term| term.is(operators));
        if is_next {
            self.rest = &self.rest[1..];
        }
        is_next
    }

    fn any(&mut self) -> Answer {
        let mut answers = vec![self.all()];
        while self.eat(&["-o", "||"]) {
            answers.push(self.all());
        }
        settled_by(true, &answers)
    }

    fn all(&mut self) -> Answer {
        let mut answers = vec![self.primary()];
        while self.eat(&["-a", "&&"]) {
            answers.push(self.primary());
        }
        settled_by(false, &answers)
    }

    fn primary(&mut self) -> Answer {
        match self.rest {
            [] => Some(false),
            [left, operator, right, rest @ ..] if operator.is(&COMPARISONS) => {
                self.rest = rest;
                self.compare(&left.value, operator.value.start(), right)
            }
            [not, _, ..] if not.is(&["!"]) => {
                self.rest = &self.rest[1..];
                self.primary().map(|holds| !holds)
            }
            [open, _, ..] if open.is(&["("]) => {
                self.rest = &self.rest[1..];
                let answer = self.any();
                self.eat(&[")"]);
                answer
            }
            [operator, operand, rest @ ..] if is_unary(operator) => {
                self.rest = rest;
                self.unary(operator.value.start(), &operand.value)
            }
            [only, rest @ ..] => {
                self.rest = rest;
                only.value.is_empty().map(|is_empty| !is_empty)
            }
        }
    }

    fn unary(&mut self, operator: &str, operand: &Value) -> Answer {
        match operator {
            "-z" => operand.is_empty(),
            "-n" => operand.is_empty().map(|is_empty| !is_empty),
            "-v" => {
                let values = self.state.get(operand.text()?);
                values
                    .first()
                    .map_or(Some(false), |value| value.text().map(|_| true))
            }
            "-t" | "-o" => None,
            _ => self.walk.test_file(operator, operand, self.state),
        }
    }

    fn compare(&mut self, left: &Value, operator: &str, right: &Term) -> Answer {
        if matches!(operator, "=" | "==" | "!=") {
            let is_equal = match &right.pattern {
                Some(pattern) => {
                    self.walk.spend(pattern.weight(left.start()));
                    pattern.matches(left.text()?)?
                }
                None => left.text()? == right.value.text()?,
            };
            return Some(is_equal != (operator == "!="));
        }
        let number = |value: &Value| value.text()?.trim().parse::<i64>().ok();
        let order = number(left)?.cmp(&number(&right.value)?);
        match operator {
            "-eq" => Some(order.is_eq()),
            "-ne" => Some(order.is_ne()),
            "-lt" => Some(order.is_lt()),
            "-le" => Some(order.is_le()),
            "-gt" => Some(order.is_gt()),
            "-ge" => Some(order.is_ge()),
            _ => None,
        }
    }
}

fn is_unary(term: &Term) -> bool {
    let text = term.value.certain().unwrap_or_default();
    matches!(text.as_bytes(), [b'-', letter] if letter.is_ascii_alphabetic())
}

/// One answer of `decisive` settles the whole, whatever the others are.
fn settled_by(decisive: bool, answers: &[Answer]) -> Answer {
    if answers.contains(&Some(decisive)) {
        Some(decisive)
    } else if answers.contains(&None) {
        None
    } else {
        Some(!decisive)
    }
}
