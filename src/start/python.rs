//! Where Python looks for a module.

use super::process::Process;
use crate::paths::parent;
use crate::rootfs::Miss;

const SUBFOLDERS: [&str; 4] = ["", "/lib-dynload", "/site-packages", "/dist-packages"];
/// Every installation has some of these, and none adds to the path.
const PLAIN_PATH_FILES: [&str; 2] = ["distutils-precedence.pth", "_virtualenv.pth"];
/// With more folders than this to look in, a module is taken to be there.
const MOST_FOLDERS: usize = 256;

/// Whether no folder has the top package of `module`. `programs` are the paths of the interpreter,
/// as it was called and as it is.
pub fn lacks_module(process: &Process, programs: [&str; 2], module: &str) -> bool {
    let package = module.split('.').next().unwrap_or_default();
    let Some(folders) = search_path(process, programs) else {
        return false;
    };
    let mut has_standard_library = false;
    for folder in &folders {
        let names = match process.find(folder) {
            _ if process.is_in_volume(folder) => return false,
            Ok(found) if found.inode.is_folder() => process.rootfs.names_in(&found.path),
            // A file on the path is an archive of modules.
            Ok(_) | Err(Miss::Supplied) => return false,
            Err(_) => continue,
        };
        let may_be_made = |ending| {
            matches!(
                process.find(&format!("{folder}/{package}{ending}")),
                Err(Miss::Supplied)
            )
        };
        if names.iter().any(|name| may_provide(name, package))
            || ["", ".py"].into_iter().any(may_be_made)
        {
            return false;
        }
        has_standard_library |= names.contains(&"runpy.py");
    }
    // Without that, Python is laid out in some other way.
    has_standard_library
}

fn may_provide(file_name: &str, package: &str) -> bool {
    let extends_path = file_name.ends_with(".pth") && !PLAIN_PATH_FILES.contains(&file_name);
    extends_path || file_name.split('.').next() == Some(package)
}

/// More folders than any one Python looks in. `None` if they cannot be told.
fn search_path(process: &Process, programs: [&str; 2]) -> Option<Vec<String>> {
    let launch = &process.launch;
    let variables = ["PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE"];
    if variables.iter().any(|name| launch.is_set_at_run_time(name)) {
        return None;
    }
    let mut folders = vec![".".to_owned()];
    let listed = launch.variable("PYTHONPATH").unwrap_or_default();
    folders.extend(listed.split(':').map(str::to_owned));

    let mut prefixes = vec![
        "/usr".to_owned(),
        "/usr/local".into(),
        "/root/.local".into(),
    ];
    prefixes.extend(programs.map(|program| parent(parent(program)).to_owned()));
    for (variable, below) in [
        ("PYTHONHOME", ""),
        ("PYTHONUSERBASE", ""),
        ("HOME", "/.local"),
    ] {
        prefixes.extend(
            launch
                .variable(variable)
                .map(|value| format!("{value}{below}")),
        );
    }
    let users = process.rootfs.names_in("/home");
    prefixes.extend(users.iter().map(|user| format!("/home/{user}/.local")));
    for prefix in prefixes {
        for libraries in [format!("{prefix}/lib"), format!("{prefix}/lib64")] {
            let names = process.rootfs.names_in(&libraries).into_iter();
            for name in names.filter(|name| name.starts_with("python")) {
                folders.extend(SUBFOLDERS.map(|below| format!("{libraries}/{name}{below}")));
            }
        }
        if folders.len() > MOST_FOLDERS {
            return None;
        }
    }
    Some(folders)
}
