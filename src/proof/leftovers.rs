//! What an uninstalled release has left in the cluster.

use std::time::Duration;

use itertools::Itertools;
use tokio::time::{Instant, sleep};

use super::cluster::{Inventory, Item, Session};
use crate::fault::Result;
use crate::report::Judgement;
use crate::text::list_some;

const GONE_WITHIN: Duration = Duration::from_secs(90);
const PAUSE: Duration = Duration::from_millis(500);
const MOST_NAMED: usize = 20;
/// With their server gone, these make other people's requests fail.
const CALL_THE_RELEASE: [&str; 3] = [
    "ValidatingWebhookConfiguration",
    "MutatingWebhookConfiguration",
    "APIService",
];

/// Waits until nothing more is going away.
pub async fn find(
    before: &Result<Inventory>,
    namespace: Option<&str>,
    session: &Session<'_>,
) -> Result<Vec<Item>> {
    let before = before.as_ref().map_err(Clone::clone)?;
    let deadline = Instant::now() + GONE_WITHIN;
    let mut last = None;
    loop {
        let mut left = session.api.inventory(namespace).await?;
        left.retain(|uid, item| !before.contains_key(uid) && !item.is_kubernetes_own);
        let is_settled = last.as_ref() == Some(&left) && !left.values().any(|it| it.is_terminating);
        if is_settled || Instant::now() > deadline {
            return Ok(left
                .into_values()
                .sorted_by(|a, b| a.title.cmp(&b.title))
                .collect());
        }
        last = Some(left);
        sleep(PAUSE).await;
    }
}

/// To leave CRDs, claims or a lease is usual, and so is only listed.
pub fn judge(left: &Result<Vec<Item>>) -> Judgement {
    let left = match left {
        Ok(left) => left,
        Err(fault) => return Judgement::unverified("what uninstalling leaves", &fault.message),
    };
    let titles = |is_meant: fn(&Item) -> bool| {
        let meant = left.iter().filter(|item| is_meant(item));
        let titles = meant.map(|item| &item.title).collect_vec();
        (!titles.is_empty()).then(|| list_some(&titles, MOST_NAMED))
    };
    if let Some(stuck) = titles(|item| item.is_terminating) {
        Judgement::warned(format!("once it is uninstalled, {stuck} cannot be deleted"))
            .remedy("Have a pre-delete hook clear what the controller's finalizers hold.")
    } else if let Some(dangling) = titles(|item| CALL_THE_RELEASE.contains(&item.kind.as_str())) {
        Judgement::warned(format!(
            "uninstalling leaves {dangling}, with nothing to answer it"
        ))
        .remedy("Make it one of the chart's objects, or delete it in a hook.")
    } else {
        let all = titles(|_| true).unwrap_or("nothing".into());
        Judgement::passed(format!("it was uninstalled, which left {all}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::Outcome::{Passed, Warned};

    #[test]
    fn only_what_is_stuck_or_calls_the_release_warns() {
        let outcome = |kind: &str, is_terminating| {
            let (kind, title) = (kind.to_owned(), kind.to_owned());
            judge(&Ok(vec![Item {
                kind,
                title,
                is_terminating,
                is_kubernetes_own: false,
            }]))
            .outcome
        };
        assert_eq!(outcome("Lease", false), Passed);
        assert_eq!(outcome("Lease", true), Warned);
        assert_eq!(outcome("APIService", false), Warned);
    }
}
