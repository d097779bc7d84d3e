//! From the launcher of Cloud Native Buildpacks to the process that it starts.

use itertools::Itertools;

use super::call::{Call, Caller, End, Executable, Onward, Step};
use super::locate::{locate, missing_as};
use super::machine::wrong_machine;
use crate::paths::file_name;
use crate::rootfs::{Rootfs, Viewer};
use crate::start::buildpacks::BuildMetadata;
use crate::start::changes::Change;
use crate::start::launch::Words;
use crate::start::process::Process;

const LAUNCHER: &str = "/cnb/lifecycle/launcher";
/// Each folder that a layer may have, and the variable that it goes in front of.
const SEARCHED_FOLDERS: [(&str, &str); 2] = [("bin", "PATH"), ("lib", "LD_LIBRARY_PATH")];
/// Of all buildpacks together. Real images have a few dozen.
const MOST_LAYERS: usize = 256;

/// What the launcher is to start.
struct Chosen<'a> {
    /// Empty for a command that the user gave.
    process_type: &'a str,
    argv: Vec<Option<String>>,
    is_direct: bool,
    /// Empty for the application's own.
    folder: &'a str,
}

pub fn is_launcher(program: &Executable) -> bool {
    program.file.path == LAUNCHER
}

pub fn run(process: &mut Process, launcher: &Executable, args: &Words) -> Step {
    let unclear = || {
        End::Lost(format!(
            "the labels do not say what {} starts",
            launcher.path
        ))
    };
    let metadata = process.launch.buildpacks.clone().ok_or_else(unclear)?;
    let called_name = file_name(&launcher.path);
    let chosen = choose(&metadata, called_name, args).ok_or_else(unclear)?;
    if chosen.argv.is_empty() {
        return Err(End::Lost(
            "it has no default process, and is given no command".into(),
        ));
    }

    let layers = layers(process, &metadata)?;
    let app_folder = process.launch.variable("CNB_APP_DIR");
    let app_folder = app_folder.unwrap_or("/workspace").to_owned();
    enter(process, &app_folder);
    add_searched_folders(process, &layers);
    forget_what_layers_set(process, &layers, chosen.process_type);
    run_helpers(process, &layers, chosen.process_type);
    if !chosen.is_direct {
        return bash_call(process.rootfs, &layers, &app_folder, &chosen);
    }
    // It looks for the command before it changes folder, and again as it executes it.
    if let Some(Some(command)) = chosen.argv.first() {
        locate(process, command, Caller::Runtime)?;
    }
    if !chosen.folder.is_empty() {
        if let Err(miss) = process.find(chosen.folder) {
            return Err(missing_as(
                process,
                chosen.folder,
                "the process's working folder",
                miss,
            ));
        }
        enter(process, chosen.folder);
    }
    Ok(direct_call(chosen.argv))
}

/// By the name that it is called by, or else by its arguments.
fn choose<'a>(metadata: &'a BuildMetadata, called_name: &str, args: &Words) -> Option<Chosen<'a>> {
    let declared = |name: &str, args: &Words| {
        metadata.process(name).map(|process| Chosen {
            process_type: &process.name,
            argv: process.argv(args),
            is_direct: process.direct,
            folder: &process.folder,
        })
    };
    let given = |argv: &Words, is_direct| Chosen {
        process_type: "",
        argv: argv.to_vec(),
        is_direct,
        folder: "",
    };
    if called_name != file_name(LAUNCHER) {
        return declared(called_name, args);
    }
    Some(match args {
        [Some(mark), argv @ ..] if mark == "--" => given(argv, true),
        // Older launchers take a lone word for a type of process.
        [Some(name)] => declared(name, &[]).unwrap_or_else(|| given(args, false)),
        _ => given(args, false),
    })
}

/// The folder of each layer, in the order in which the launcher goes through them.
fn layers(process: &Process, metadata: &BuildMetadata) -> Result<Vec<String>, End> {
    let top = process
        .launch
        .variable("CNB_LAYERS_DIR")
        .unwrap_or("/layers");
    let listed = metadata
        .buildpacks
        .iter()
        .map(|it| it.folder_name())
        .unique();
    let mut buildpacks: Vec<String> = listed.map(|name| format!("{top}/{name}")).collect();
    if buildpacks.is_empty() {
        // The launcher has a list of its own, in a file whose text is not kept.
        buildpacks = paths_in(process.rootfs, top);
    }
    let layers: Vec<String> = buildpacks
        .iter()
        .flat_map(|it| paths_in(process.rootfs, it))
        .collect();
    if layers.len() > MOST_LAYERS {
        return Err(End::Lost(format!(
            "its buildpacks have over {MOST_LAYERS} layers"
        )));
    }
    Ok(layers)
}

fn paths_in(rootfs: &Rootfs, folder: &str) -> Vec<String> {
    let names = rootfs.names_in(folder).into_iter();
    names.map(|name| format!("{folder}/{name}")).collect()
}

fn enter(process: &mut Process, folder: &str) {
    if let Ok(found) = process.find(folder) {
        process.viewer.folder = found.path.trim_end_matches('/').to_owned();
    }
}

/// The launcher takes its own folders off `PATH`, where a process type would hide a program.
fn add_searched_folders(process: &mut Process, layers: &[String]) {
    for (name, variable) in SEARCHED_FOLDERS {
        if process.launch.is_set_at_run_time(variable) {
            continue;
        }
        let of_layers = layers.iter().rev().map(|layer| format!("{layer}/{name}"));
        let mut folders: Vec<String> = of_layers.filter(|it| process.find(it).is_ok()).collect();
        let inherited = process.launch.variable(variable).into_iter();
        let inherited = inherited.flat_map(|list| list.split(':'));
        folders.extend(
            inherited
                .filter(|it| !it.starts_with("/cnb/"))
                .map(str::to_owned),
        );
        if !folders.is_empty() {
            let list = folders.join(":");
            process.launch.env.insert(variable.into(), Some(list));
        }
    }
}

/// A layer sets a variable by a file such as `env/NAME.append`, whose text is not kept.
fn forget_what_layers_set(process: &mut Process, layers: &[String], process_type: &str) {
    for folder in ["env", "env.launch"] {
        for file in files_in(process.rootfs, layers, folder, process_type) {
            match file_name(&file).split('.').next().unwrap_or_default() {
                "PATH" => process.has_more_on_path = true,
                variable => drop(process.launch.env.insert(variable.into(), None)),
            }
        }
    }
}

/// Each program in an `exec.d` is run first. It may set any variable, and write under `/tmp`.
fn run_helpers(process: &mut Process, layers: &[String], process_type: &str) {
    for path in files_in(process.rootfs, layers, "exec.d", process_type) {
        let file = process.find(&path).ok();
        let content = file.as_ref().and_then(|file| file.inode.content());
        if let Some(problem) = content.and_then(|it| wrong_machine(&path, it, process.platform)) {
            process.report(problem);
        }
        process.has_more_on_path = true;
        process.chain.changes.add(Change::Named("/tmp".into()));
    }
}

/// Those in this folder of each layer, and in its folder for the type of process.
fn files_in(rootfs: &Rootfs, layers: &[String], folder: &str, process_type: &str) -> Vec<String> {
    let folders = layers.iter().flat_map(|layer| {
        let for_all = format!("{layer}/{folder}");
        let for_type = (!process_type.is_empty()).then(|| format!("{for_all}/{process_type}"));
        [for_all].into_iter().chain(for_type)
    });
    let paths = folders.flat_map(|folder| paths_in(rootfs, &folder));
    paths.filter(|path| is_file(rootfs, path)).collect()
}

fn is_file(rootfs: &Rootfs, path: &str) -> bool {
    let found = rootfs.find(path, &Viewer::root());
    found.is_ok_and(|found| found.inode.is_file())
}

/// The launcher is a Go program, and finds and executes a command as the runtime does.
fn direct_call(argv: Vec<Option<String>>) -> Onward {
    Onward::Call(Call {
        argv,
        caller: Caller::Runtime,
    })
}

/// bash reads the layers' profile scripts and the application's, and then the command.
fn bash_call(rootfs: &Rootfs, layers: &[String], app_folder: &str, chosen: &Chosen) -> Step {
    let Some(words) = chosen.argv.iter().cloned().collect::<Option<Vec<String>>>() else {
        return Err(End::Lost(
            "the next command is known only at run time".into(),
        ));
    };
    let mut profiles = files_in(rootfs, layers, "profile.d", chosen.process_type);
    profiles.extend(Some(format!("{app_folder}/.profile")).filter(|it| is_file(rootfs, it)));

    let mut lines: Vec<String> = profiles
        .iter()
        .map(|path| format!(". \"{path}\""))
        .collect();
    if !chosen.folder.is_empty() {
        lines.push(format!("cd \"{}\"", chosen.folder));
    }
    lines.push(match &words[..] {
        [script] => script.clone(),
        words => words.iter().map(|word| format!("\"{word}\"")).join(" "),
    });
    let argv = ["/bin/bash".to_owned(), "-c".to_owned(), lines.join("\n")];
    Ok(direct_call(argv.map(Some).into()))
}
