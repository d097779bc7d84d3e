//! Judgements that point at an object's template, each said once.

use std::collections::HashSet;
use std::fmt::Display;

use crate::kubernetes::Object;
use crate::release::PackageKind;
use crate::report::{Judgement, Outcome};
use crate::text::count;

/// One slip in a helper can spoil every object of a chart.
const MOST_JUDGEMENTS: usize = 100;

/// The package that objects came from, under one set of values.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub kind: PackageKind,
    /// Such as "the chart with the values ha".
    pub name: &'a str,
}

#[derive(Default)]
pub struct Placed {
    judgements: Vec<Judgement>,
    said: HashSet<(Option<String>, String, String)>,
}

impl Placed {
    /// Puts the object's place before the message, unless another rendering has had the same.
    pub fn add(&mut self, object: &Object, origin: Origin, judgement: Judgement) {
        let title = object.title();
        let said = (
            object.template.clone(),
            title.clone(),
            judgement.message.clone(),
        );
        if !self.said.insert(said) {
            return;
        }
        let place = match (&object.template, origin.kind) {
            (Some(template), _) => format!("{template} of {}", origin.name),
            (None, PackageKind::Manifests) => format!("{}:{}", origin.name, object.line),
            (None, _) => origin.name.to_owned(),
        };
        let judgement = judgement
            .about(format!("{title} in {place}"))
            .at(object.template.as_deref().unwrap_or(origin.name));
        self.judgements
            .push(judgement.only_warn_if(object.is_test()));
    }

    /// The most serious first. Those past the bound are counted in one that is as serious as they.
    pub fn or_passed(mut self, message: impl Display) -> Vec<Judgement> {
        self.judgements
            .sort_by_key(|judgement| std::cmp::Reverse(judgement.outcome));
        let rest = self
            .judgements
            .split_off(MOST_JUDGEMENTS.min(self.judgements.len()));
        if let Some(worst) = rest.first() {
            let message = format!("and {} like these", count(rest.len(), "more result"));
            self.judgements.push(Judgement::new(worst.outcome, message));
        }
        if self
            .judgements
            .iter()
            .all(|judgement| judgement.outcome == Outcome::Skipped)
        {
            self.judgements.push(Judgement::passed(message));
        }
        self.judgements
    }
}
