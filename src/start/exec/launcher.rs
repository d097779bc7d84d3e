//! From the launcher of Cloud Native Buildpacks to the process that it starts.

use itertools::Itertools;

use super::call::{Call, Caller, End, Executable, Onward, Step};
use super::locate::find_command;
use crate::rootfs::{Rootfs, Viewer};
use crate::start::buildpacks::BuildMetadata;
use crate::start::launch::Words;
use crate::start::paths::file_name;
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
    let Some(Some(command)) = chosen.argv.first() else {
        return Ok(direct_call(chosen.argv));
    };

    let layers = layers(process, &metadata)?;
    let app_folder = process.launch.variable("CNB_APP_DIR");
    let app_folder = app_folder.unwrap_or("/workspace").to_owned();
    enter(process, &app_folder);
    add_searched_folders(process, &layers);
    forget_what_layers_set(process, &layers, chosen.process_type, command);
    if !chosen.is_direct {
        return bash_call(process.rootfs, &layers, &app_folder, &chosen);
    }
    if !chosen.folder.is_empty() {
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
    let buildpacks = metadata.buildpacks.iter().map(|it| it.folder_name());
    let layers: Vec<String> = buildpacks
        .unique()
        .flat_map(|name| paths_in(process.rootfs, &format!("{top}/{name}")))
        .collect();
    if layers.len() > MOST_LAYERS {
        return Err(End::Lost(format!(
            "its buildpacks have over {MOST_LAYERS} layers"
        )));
    }
    Ok(layers)
}

fn paths_in(rootfs: &Rootfs, folder: &str) -> Vec<String> {
    let names = rootfs.names_in(folder).into_iter().sorted();
    names.map(|name| format!("{folder}/{name}")).collect()
}

fn enter(process: &mut Process, folder: &str) {
    if let Ok(real_path) = process.rootfs.real_path(folder) {
        process.viewer.folder = real_path;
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

/// A layer sets a variable by a file such as `env/NAME.append`, whose text is not kept. `PATH`
/// stays as it is known if that is enough to find the command.
fn forget_what_layers_set(
    process: &mut Process,
    layers: &[String],
    process_type: &str,
    command: &str,
) {
    let rootfs = process.rootfs;
    let first_word = command.split_whitespace().next().unwrap_or_default();
    let is_path_enough = !first_word.contains('/') && find_command(process, first_word).is_some();
    for layer in layers {
        for folder in ["env", "env.launch", &format!("env.launch/{process_type}")] {
            for file in rootfs.names_in(&format!("{layer}/{folder}")) {
                let variable = file.split('.').next().unwrap_or_default();
                if variable != "PATH" || !is_path_enough {
                    process.launch.env.insert(variable.into(), None);
                }
            }
        }
    }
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
    let profile_folders = ["profile.d", &format!("profile.d/{}", chosen.process_type)];
    let folders = layers.iter().cartesian_product(&profile_folders);
    let profiles = folders
        .flat_map(|(layer, folder)| paths_in(rootfs, &format!("{layer}/{folder}")))
        .chain([format!("{app_folder}/.profile")])
        .filter(|path| {
            rootfs
                .find(path, &Viewer::root())
                .is_ok_and(|it| it.inode.is_file())
        });

    let mut lines: Vec<String> = profiles.map(|path| format!(". \"{path}\"")).collect();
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
