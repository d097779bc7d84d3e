//! A floating tag moves only forward, and an edge tag anywhere.

use super::*;

#[test]
fn latest_does_not_move_back_whatever_says_which_version_it_holds() {
    let is_back = |ran: Ran| {
        ran.fails("promote.target", &["latest would move back"]);
    };
    is_back(
        gate(&built("2026.01", "a"))
            .holds("latest", &built("2026.02", "a"))
            .promote("2026.01 latest", ""),
    );
    is_back(
        gate(&built(VERSION, "a"))
            .holds("latest", &annotated("1.4.0.10"))
            .promote("latest", ""),
    );

    let by_tag = |version: &str| {
        let gate = gate(&built("", "a"));
        gate.policy("checks: {labels.version: off}")
            .holds("latest", &built("", "b"))
            .holds(version, &built("", "b"));
        gate.holds("1.9.0", &built("", "c"))
            .promote("1.4.0 latest", "")
    };
    is_back(by_tag("1.5.0"));
    by_tag("1.3.0").clean();
}

#[test]
fn a_build_tag_does_not_hide_the_short_version_that_latest_holds() {
    let holding = |candidate: &str| {
        let gate = gate(&built(candidate, "a"));
        gate.policy("checks: {labels.*: off}")
            .holds("latest", &built("2.0", "b"))
            .holds("0.0.57", &built("2.0", "b"));
        gate
    };
    holding("1.9")
        .promote("1.9 latest", "")
        .fails("promote.target", &["from 2.0 to 1.9"]);
    // On both images, the label is their base image's.
    holding("2.0")
        .promote("latest", "--expect-version 0.0.58")
        .clean();
}

#[test]
fn latest_does_not_move_back_to_a_rebuild_that_only_the_tags_number() {
    let after_r1 = || {
        let gate = gate(&built("8.2.1", "a"));
        gate.holds("8.2.1-debian-12-r1", &built("8.2.1", "b"))
            .holds("latest", &built("8.2.1", "b"));
        gate
    };
    let back = ["from 8.2.1-debian-12-r1 to 8.2.1-debian-12-r0"];
    after_r1()
        .promote("8.2.1-debian-12-r0 latest", "")
        .fails("promote.target", &back);
    after_r1()
        .holds("8.2.1-debian-12-r0", &built("8.2.1", "a"))
        .promote("latest", "")
        .fails("promote.target", &back);
    after_r1()
        .promote("latest", "")
        .warns("promote.target", &["cannot be told to be newer"]);
    after_r1().promote("8.2.1-debian-12-r2 latest", "").clean();
    after_r1()
        .holds("8.2.1-r1", &built("8.2.1", "b"))
        .either_way("8.2.1-debian-12-r0 latest", "8.2.1-r0", "", |ran| {
            ran.fails("promote.target", &["would move back"]);
        });

    let mirror = after_r1();
    mirror
        .registry
        .storage
        .push("staging", "8.2.1-debian-12-r0", &built("8.2.1", "a"));
    let from_r0 = mirror.fill("promote HOST/staging:8.2.1-debian-12-r0 --to HOST/app:latest");
    mirror.sandbox.run(&from_r0).fails("promote.target", &back);
}

#[test]
fn a_release_of_two_numbers_is_still_one_after_its_first_patch() {
    let patched = |first: &str| {
        let gate = gate(&built("", "new"));
        gate.policy("checks: {labels.version: off}")
            .holds(first, &built("", "first"))
            .holds("1.5.1", &built("", "patch"));
        gate
    };
    let gate = patched("1.5");
    gate.holds("latest", &built("", "first"))
        .promote("1.4.0 latest", "")
        .fails("promote.target", &["from 1.5 to 1.4.0"]);
    gate.promote("1.5.2 1.5", "")
        .fails("promote.target", &["is the release 1.5 itself"]);
    // Beside 1.5.0, the tag 1.5 is a series whatever it holds.
    patched("1.5.0")
        .holds("1.5", &built("", "rebuilt"))
        .promote("1.5.2 1.5", "")
        .warns("promote.target", &["states no version"]);
}

fn listing_tags_as(answer: Response) -> WritableRegistry {
    writable_with(move |request, storage| {
        if request.path.contains("/tags/list") {
            answer.clone()
        } else {
            storage.answer(request)
        }
    })
}

#[test]
fn a_tag_list_that_cannot_be_read_is_not_taken_for_no_version() {
    for answer in [
        refusal(403, "DENIED"),
        reply(404, "<html>no route</html>"),
        reply(404, ""),
    ] {
        let status = answer.status.to_string();
        let no_list = listing_tags_as(answer);
        let gate = gate_at(no_list, &built(VERSION, "a"));
        gate.holds("latest", &built("", "b"));
        gate.promote("latest", "").doubts(
            "promote.target",
            &["the version that", &status, "--allow-rollback"],
        );
        gate.promote("latest", "--allow-rollback").clean();
    }
}

#[test]
fn a_proxys_page_for_the_tag_list_is_not_taken_for_a_new_repository() {
    let no_list = listing_tags_as(reply(404, "<html>no route</html>"));
    gate_at(no_list, &built("", "a")).promote("2.0.0", "").has(
        "warned",
        "promote.target",
        &["cannot tell", "web page"],
    );
}

#[test]
fn a_new_build_of_the_same_release_needs_no_tag_list_to_take_latest() {
    let no_list = listing_tags_as(reply(404, "<html>no route</html>"));
    gate_at(no_list, &built("2.0.0", "a"))
        .holds("latest", &built("2.0.0", "b"))
        .promote("latest", "")
        .warns("promote.target", &["cannot be told to be newer"]);
}

#[test]
fn an_edge_tag_moves_to_any_build() {
    for (held, offered) in [
        ("1.4.0-9-gabc1234", "1.4.0-10-gdef5678"),
        ("2.0.0", "1.4.0"),
        ("2.0.0", ""),
    ] {
        gate(&built(offered, "a"))
            .holds("edge", &built(held, "b"))
            .promote("edge", "")
            .clean();
    }
}
