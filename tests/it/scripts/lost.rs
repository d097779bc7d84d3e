//! Chains that cannot be followed to their end, and what the report says of them.

use super::*;

#[test]
fn a_lost_chain_is_not_ok_until_the_policy_names_its_program() {
    let sandbox = sandbox();
    let image = base(
        &["su", "app", "-c", "server --port 1"],
        &[good("usr/bin/server")],
    );
    let ran = sandbox.verify(&release(&[image]), "");
    is_lost(&ran);
    let line = "executables: [/usr/bin/server]";
    assert!(ran.not_verified().contains(line), "{}", ran.not_verified());

    let start_row = |options: &str| {
        let report = sandbox.tool(&format!("relproof verify oci:image:{VERSION} {options}"));
        let mut lines = report.lines().map(|line| line.replace(['|', '`', ' '], ""));
        lines.find(|line| line.starts_with("start")).unwrap()
    };
    assert_eq!(start_row(""), "startpartly");
    assert_eq!(start_row("--format markdown"), "startpartly");
    sandbox.policy("example.com/app", "executables: [/bin/env]");
    assert_eq!(start_row("--policy relproof.yaml"), "startpartly");
    sandbox.policy("example.com/app", line);
    let closed = start_row("--policy relproof.yaml --format markdown");
    assert_eq!(closed, "startok");
}

#[test]
fn the_report_says_why_a_chain_is_lost() {
    for (body, why) in [
        ("exec \"$CHOSEN\" serve", "known only at run time"),
        (
            "case a in a) ;& b) ;; esac\nexec /bin/env",
            "does not parse",
        ),
        ("[ -n \"$ROLE\" ] || exit 1", "unless it is given something"),
        ("f() { f; }\nf", "nest too deeply"),
    ] {
        is_lost(behind(body, &[], &[]).has("passed", "start.command", &[why]));
    }
}

#[test]
fn a_script_past_its_limit_is_named_and_the_limit_can_be_raised() {
    let body = format!("# {}\nexec /server", "x".repeat(300_000));
    let image = [scripted(&body, &[], &[broken("server")])];
    let ran = verify(&image, "");
    is_lost(ran.has("passed", "start.command", &["script-size"]));
    verify(&image, "--limit script-size=1MiB").fails("start.command", &["HTML"]);
}

#[test]
fn hostile_scripts_end_and_blame_nobody() {
    let many = 20_000;
    let forks: String = (0..2000)
        .map(|n| format!("if a; then v{n}=1; set -- \"$@\" {n}; fi\n"))
        .collect();
    let endings: String = (0..200)
        .map(|n| format!("a && exec /start {n}\n"))
        .collect();
    for body in [
        format!("{}a{}", "( ".repeat(many), " )".repeat(many)),
        format!("{}a{}", "$(".repeat(many), ")".repeat(many)),
        format!("{}a{}", "${a:-".repeat(many), "}".repeat(many)),
        "((".repeat(many),
        "((: '((((') )\n".repeat(many / 2),
        "if a; then ".repeat(many),
        format!("[ {} a ]\n{} a", "! ".repeat(many), "command ".repeat(many)),
        format!("{} a", "env ".repeat(many)),
        "f() { f; f; }\nf".into(),
        "f() { if a; then { for b in $(echo \"${c:-$(f)}\"); do :; done; } >/a; fi; }\nf".into(),
        ". /start".into(),
        "/start\n/start".into(),
        "exec /start".into(),
        "a='eval \"$a\"'\neval \"$a\"".into(),
        "a=x\nwhile :; do a=\"$a $a\"; set -- $a \"$@\" \"$@\"; done".into(),
        "while :; do while :; do while :; do i=$((i + 1)); echo /*/../*/../*/../*/../*/*; done; done; done".into(),
        format!("a={}\ncase $a in {}b) ;; esac", "a".repeat(many), "*a".repeat(many)),
        forks,
        endings,
    ] {
        println!("{body:.40}");
        behind(&format!("{body}\nexec /bin/env"), &[], &[good("bin/a")]).clean();
    }
}
