//! The policy's floating tags that a release leads, which become targets like any other.

use futures::future::try_join_all;

use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::gather::{OpenImage, Shared};
use crate::spec::{FloatQuery, Spec};

/// `main` is the main image, whose label says whether a tag such as `1.4` is a release's own.
pub async fn with_floats(
    spec: &Spec,
    main: &Result<OpenImage>,
    shared: &Shared,
    context: &Context,
) -> Result<Spec> {
    let Ok(main) = main else {
        return Ok(spec.clone());
    };
    let queries = if spec.has_final_channels() {
        spec.floats_to_lead()
    } else {
        spec.with_stated_version(main.statements().await.version())
            .floats_to_lead()
    };
    let name_if_led = async |query: &FloatQuery| {
        let own = async { Some(main.clone()) };
        let float = shared
            .names
            .float(query, own, context)
            .await
            .map_err(|fault| {
                fault.about(format!(
                    "cannot tell whether this release leads {}",
                    query.reference()
                ))
            })?;
        let is_led = float.is_some_and(|float| float.is_led && float.ahead().is_none());
        Ok::<_, Fault>(is_led.then(|| query.reference()))
    };
    let led = try_join_all(queries.iter().map(name_if_led)).await?;
    spec.with_more_targets(led.into_iter().flatten().collect())
}
