//! What a step does. The file has an optional key for each thing, and here that becomes an enum.

use std::path::Path;
use std::slice;
use std::time::Duration;

use super::format::{
    Apply, Command, Delete, Download, Expectation, Finalizer, Http, MergePatch, NoWrites,
    OtherChart, OtherImage, SetupStep, Step, Time, TlsSecret, Wait, duration,
};
use crate::proof::halt::StepKind;
use crate::text::list;

#[derive(Debug, Clone, Copy)]
pub enum SetupAction<'a> {
    File(&'a Path),
    Download(&'a Download),
    Chart(&'a OtherChart),
    Image(&'a OtherImage),
    TlsSecret(&'a TlsSecret),
    Namespace(&'a str),
}

/// An action or an assertion. It converts to its key in the file.
#[derive(Debug, Clone, Copy, strum::IntoStaticStr)]
#[strum(serialize_all = "camelCase")]
pub enum Operation<'a> {
    Apply(&'a Apply),
    Patch(&'a MergePatch),
    Status(&'a MergePatch),
    AddFinalizer(&'a Finalizer),
    RemoveFinalizer(&'a Finalizer),
    Delete(&'a Delete),
    Run(&'a Command),
    Remember(&'a Wait),
    Quiet(&'a NoWrites),
    Eventually(&'a Expectation),
    Always(&'a Expectation),
    Never(&'a Expectation),
    Exactly(&'a Expectation),
    Unchanged(&'a NoWrites),
    Recreated(&'a Wait),
    Gone(&'a Wait),
    Http(&'a Http),
}

/// The steps, and then the time, over which an assertion has to hold.
#[derive(Clone, Copy)]
pub struct Span<'a> {
    pub steps: &'a [Step],
    pub time: Option<&'a Time>,
}

fn exactly_one<T>(keys: impl IntoIterator<Item = Option<T>>) -> Option<T> {
    let mut given = keys.into_iter().flatten();
    match (given.next(), given.next()) {
        (Some(only), None) => Some(only),
        _ => None,
    }
}

impl SetupStep {
    /// `None` unless it has exactly one, as every step of a loaded scenario does.
    pub fn action(&self) -> Option<SetupAction<'_>> {
        exactly_one([
            self.file.as_deref().map(SetupAction::File),
            self.download.as_ref().map(SetupAction::Download),
            self.chart.as_ref().map(SetupAction::Chart),
            self.image.as_ref().map(SetupAction::Image),
            self.tls_secret.as_ref().map(SetupAction::TlsSecret),
            self.namespace.as_deref().map(SetupAction::Namespace),
        ])
    }
}

impl Step {
    /// `None` unless it has exactly one, as every step of a loaded scenario does.
    pub(super) fn operation(&self) -> Option<Operation<'_>> {
        exactly_one([
            self.apply.as_ref().map(Operation::Apply),
            self.patch.as_ref().map(Operation::Patch),
            self.status.as_ref().map(Operation::Status),
            self.add_finalizer.as_ref().map(Operation::AddFinalizer),
            self.remove_finalizer
                .as_ref()
                .map(Operation::RemoveFinalizer),
            self.delete.as_ref().map(Operation::Delete),
            self.run.as_ref().map(Operation::Run),
            self.remember.as_ref().map(Operation::Remember),
            self.quiet.as_ref().map(Operation::Quiet),
            self.eventually.as_ref().map(Operation::Eventually),
            self.always.as_ref().map(Operation::Always),
            self.never.as_ref().map(Operation::Never),
            self.exactly.as_ref().map(Operation::Exactly),
            self.unchanged.as_ref().map(Operation::Unchanged),
            self.recreated.as_ref().map(Operation::Recreated),
            self.gone.as_ref().map(Operation::Gone),
            self.http.as_ref().map(Operation::Http),
        ])
    }

    /// Its name, or else its key and its objects.
    pub(super) fn title(&self) -> String {
        if let Some(name) = &self.name {
            return name.clone();
        }
        let Some(operation) = self.operation() else {
            return "unnamed".into();
        };
        let title = format!("{} {}", operation.key(), list(operation.objects()));
        title.trim_end().to_owned()
    }
}

impl<'a> Operation<'a> {
    pub fn key(self) -> &'static str {
        self.into()
    }

    /// The names of the selections that it refers to.
    pub fn objects(self) -> &'a [String] {
        match self {
            Self::Apply(apply) => apply.object.as_slice(),
            Self::Run(_) => &[],
            Self::Quiet(no_writes) | Self::Unchanged(no_writes) => &no_writes.objects,
            Self::Patch(MergePatch { object, .. })
            | Self::Status(MergePatch { object, .. })
            | Self::AddFinalizer(Finalizer { object, .. })
            | Self::RemoveFinalizer(Finalizer { object, .. })
            | Self::Delete(Delete { object, .. })
            | Self::Remember(Wait { object, .. })
            | Self::Recreated(Wait { object, .. })
            | Self::Gone(Wait { object, .. })
            | Self::Http(Http { object, .. })
            | Self::Eventually(Expectation { object, .. })
            | Self::Always(Expectation { object, .. })
            | Self::Never(Expectation { object, .. })
            | Self::Exactly(Expectation { object, .. }) => slice::from_ref(object),
        }
    }

    /// `None` unless it is an assertion that holds over time.
    pub fn span(self) -> Option<Span<'a>> {
        match self {
            Self::Always(expectation) | Self::Never(expectation) | Self::Exactly(expectation) => {
                Some(expectation.span())
            }
            Self::Unchanged(no_writes) => Some(no_writes.span()),
            _ => None,
        }
    }

    pub fn kind(self) -> StepKind {
        match self {
            Self::Apply(_)
            | Self::Patch(_)
            | Self::Status(_)
            | Self::AddFinalizer(_)
            | Self::RemoveFinalizer(_)
            | Self::Delete(_)
            | Self::Remember(_) => StepKind::Action,
            // A command may be a whole test suite.
            Self::Run(_)
            | Self::Quiet(_)
            | Self::Eventually(_)
            | Self::Always(_)
            | Self::Never(_)
            | Self::Exactly(_)
            | Self::Unchanged(_)
            | Self::Recreated(_)
            | Self::Gone(_)
            | Self::Http(_) => StepKind::Assertion,
        }
    }
}

impl Expectation {
    pub(super) fn span(&self) -> Span<'_> {
        Span {
            steps: &self.during,
            time: self.time.as_ref(),
        }
    }
}

impl NoWrites {
    pub(super) fn span(&self) -> Span<'_> {
        Span {
            steps: &self.during,
            time: self.time.as_ref(),
        }
    }
}

impl Span<'_> {
    pub fn is_stated(self) -> bool {
        !self.steps.is_empty() || self.time.is_some()
    }

    /// The time that follows the steps.
    pub fn duration(self) -> Duration {
        self.time.map_or(Duration::ZERO, duration)
    }
}
