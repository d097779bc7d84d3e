//! The programs that scripts use along the way, and that every base image has.

use crate::start::names::is_listed;

/// They write no file, other than through a redirection.
const READERS: &str = "\
    arch awk base64 basename cat cmp cut date df diff dirname du echo egrep expr false fgrep getconf \
    getent grep head hostname id logger ls md5sum mktemp mountpoint nproc od printenv printf pwd \
    readlink realpath seq sha256sum sleep sort stat sync tail test tput tr true tty uname uniq wc \
    which whoami";
/// What each of these changes is told in `effects`.
const WRITERS: &str = "\
    chgrp chmod chown cp find install ln mkdir mkfifo mv rm rmdir sed tar tee touch xargs";
/// Some builds of BusyBox's shell run these with no file for them.
const APPLETS: &str =
    "awk cat cp crond date env find grep httpd ls mkdir nc ps rm sed sh sleep tail touch wget";

pub fn is_utility(name: &str) -> bool {
    only_reads(name) || is_listed(WRITERS, name)
}

pub fn only_reads(name: &str) -> bool {
    is_listed(READERS, name)
}

pub fn is_applet(name: &str) -> bool {
    is_listed(APPLETS, name)
}
