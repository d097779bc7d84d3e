//! The file or module that an interpreter is told to run.

use super::*;

fn told(command: &str, entries: &[Entry]) -> Image {
    let words: Vec<&str> = command.split(' ').collect();
    base(&words, entries).set("WorkingDir", "/app")
}

#[test]
fn the_file_that_an_interpreter_is_told_to_run_must_exist() {
    for (command, path) in [
        ("node dist/main.js", "dist/main.js"),
        ("node --enable-source-maps dist/main", "dist/main.js"),
        (
            "node -r ./hook.js --max-old-space-size=64 ./main",
            "main.ts",
        ),
        ("node --some-new-flag main.mjs", "main.mjs"),
        ("node .", "index.js"),
        ("python3 -uB -W ignore -Xdev main.py -c x", "main.py"),
        ("python3 /app", "__main__.py"),
        ("ruby -I lib -rjson -- main.rb", "main.rb"),
        ("perl -w main.pl", "main.pl"),
        ("php -d a=b -f main.php", "main.php"),
        (
            "java -Xmx1g --add-opens a/b=c -jar -Da=b main.jar",
            "main.jar",
        ),
        ("dotnet main.dll", "main.dll"),
    ] {
        println!("{command}");
        let sound = told(command, &[text(&format!("app/{path}"), "x")]);
        reaches(&verify(&[sound], ""), "/bin/");
        let lacking = told(command, &[text("app/other", "x")]);
        let stem = path.split('.').next().unwrap();
        verify(std::slice::from_ref(&lacking), "")
            .fails("start.command", &[stem, "is told to run"]);
        is_lost(&verify(&[lacking.set("Volumes", json!({"/app": {}}))], ""));
    }
    let private = told("ruby main.rb", &[file("app/main.rb", "x").mode(0o600)]);
    verify(&[private.set("User", "app")], "").fails("start.permission", &["cannot be read"]);
    behind("exec java -Da=\"$A\" -jar /*.jar", &[], &[]).fails("start.command", &["*.jar"]);
    verify(&[told("node start", &[])], "").warns("start.command", &["start"]);
    let namesake = file("bin/node", program("amd64").go("chain", &[]).bytes());
    verify(&[told("node start", &[namesake])], "").clean();
    behind(PASS_ON, &["node", "main.js"], &[]).warns("start.command", &["main.js"]);
    is_lost(&behind(
        "cd /app\nnpm run build\nexec node main.js",
        &[],
        &[folder("app")],
    ));
}

#[test]
fn node_goes_by_the_main_of_a_package() {
    let run = |main: &str, path: &str| {
        let package = text("app/package.json", &json!({"main": main}).to_string());
        verify(&[told("node .", &[package, text(path, "x")])], "")
    };
    run("./dist/server", "app/dist/server.js").clean();
    run("dist", "app/dist/index.js").clean();
    run("gone.js", "app/index.js").clean();
    run("dist/server.js", "app/src/server.ts").fails("start.command", &["dist/server.js"]);
}

#[test]
fn a_python_module_that_is_in_no_folder_of_the_path_warns() {
    let with = |path: &str| {
        let library = text("usr/lib/python3.13/runpy.py", "x");
        told("python3 -um web.main", &[library, text(path, "x")])
    };
    for path in [
        "app/web/main.py",
        "usr/local/lib/python3.13/dist-packages/web/main.py",
        "home/app/.local/lib/python3.13/site-packages/web/main.py",
        "usr/lib/python3.13/site-packages/editable.pth",
    ] {
        verify(&[with(path)], "").clean();
    }
    verify(&[with("src/web/main.py")], "").warns("start.command", &["module web.main"]);
    verify(
        &[with("src/web/main.py").set("Env", ["PYTHONPATH=/src"])],
        "",
    )
    .clean();
    verify(&[told("python3 -m web", &[])], "").clean();
}
