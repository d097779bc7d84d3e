//! Programs that run a file which they are told of, and how each reads its arguments.

use super::launch::Words;
use super::names::is_listed;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Interpreter {
    Dotnet,
    Java,
    Node,
    Perl,
    Php,
    Python,
    Ruby,
}

/// What an interpreter is told to run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source<'a> {
    Path(&'a str),
    /// `python -m NAME`
    Module(&'a str),
}

/// Each field lists whole options, with spaces between them.
struct Options {
    flags: &'static str,
    /// Each takes the next word, unless its value is joined to it.
    with_value: &'static str,
    /// After one of these no file is run, or it is looked for elsewhere.
    without_file: &'static str,
    /// After an option that is not listed, only a word that ends so is taken for the file.
    extensions: &'static str,
}

const NODE: Options = Options {
    flags: "--enable-source-maps --expose-gc --inspect --no-deprecation --no-warnings --trace-warnings",
    with_value: "-C -r --conditions --env-file --env-file-if-exists --experimental-loader --import \
                 --loader --require --title --watch-path",
    without_file: "-e -h -i -p -v --entry-url --eval --help --print --run --test --version",
    extensions: ".js .cjs .mjs .ts",
};
const PYTHON: Options = Options {
    flags: "-B -E -I -O -P -R -S -b -d -i -q -s -u -v -x",
    with_value: "-W -X",
    without_file: "-V -c -h --help --version",
    extensions: ".py .pyc .pyz",
};
const RUBY: Options = Options {
    flags: "-U -a -d -l -n -p -v -w --jit --yjit",
    with_value: "-E -I -r",
    without_file: "-C -S -X -e -h -x --help --version",
    extensions: ".rb",
};
const PERL: Options = Options {
    flags: "-T -U -W -X -a -n -p -s -t -w",
    with_value: "-I -M -m",
    without_file: "-E -S -V -e -h -v",
    extensions: ".pl",
};
const PHP: Options = Options {
    flags: "-f -n -q",
    with_value: "-c -d -z",
    without_file: "-B -E -R -S -a -h -i -m -r -v --help --version",
    extensions: ".php .phar",
};
const JAVA_OPTIONS_WITH_VALUE: &str = "\
    -classpath -cp -p --add-exports --add-modules --add-opens --add-reads --class-path \
    --enable-native-access --module-path --patch-module";

impl Interpreter {
    /// By a file name, which may end in a version, as `python3.13` does.
    pub fn named(name: &str) -> Option<Self> {
        Some(
            match name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
                "dotnet" => Self::Dotnet,
                "java" => Self::Java,
                "node" | "nodejs" => Self::Node,
                "perl" => Self::Perl,
                "php" => Self::Php,
                "python" | "pypy" => Self::Python,
                "ruby" => Self::Ruby,
                _ => return None,
            },
        )
    }

    /// `None` if it is told to run no file, or if that cannot be told.
    pub fn source(self, args: &Words) -> Option<Source<'_>> {
        let words = args.iter().map_while(Option::as_deref);
        let options = match self {
            Self::Dotnet => return assembly(words).map(Source::Path),
            Self::Java => return jar(args).map(Source::Path),
            Self::Node => &NODE,
            Self::Perl => &PERL,
            Self::Php => &PHP,
            Self::Python => &PYTHON,
            Self::Ruby => &RUBY,
        };
        let source = self.after_options(words, options)?;
        let is_debugger = self == Self::Node && source == Source::Path("inspect");
        (!is_debugger).then_some(source)
    }

    fn after_options<'a>(
        self,
        mut words: impl Iterator<Item = &'a str>,
        options: &Options,
    ) -> Option<Source<'a>> {
        let mut may_be_value = false;
        loop {
            let word = words.next().filter(|word| *word != "-")?;
            if word == "--" {
                return words.next().map(Source::Path);
            }
            if !word.starts_with('-') {
                let has_extension = options.extensions.split(' ').any(|end| word.ends_with(end));
                return (has_extension || !may_be_value).then_some(Source::Path(word));
            }
            let (option, joined) = last_option(word, options);
            if self == Self::Python && option == "-m" {
                return joined.or_else(|| words.next()).map(Source::Module);
            }
            if is_listed(options.without_file, &option) {
                return None;
            }
            let takes_value = is_listed(options.with_value, &option);
            if takes_value && joined.is_none() {
                words.next();
            }
            may_be_value = joined.is_none() && !takes_value && !is_listed(options.flags, &option);
        }
    }
}

/// The option in a word such as `--name=VALUE` or `-uWVALUE`, and the value that is joined to it.
fn last_option<'a>(word: &'a str, options: &Options) -> (String, Option<&'a str>) {
    if word.starts_with("--") {
        return match word.split_once('=') {
            Some((option, value)) => (option.to_owned(), Some(value)),
            None => (word.to_owned(), None),
        };
    }
    let mut letters = word["-".len()..].chars();
    loop {
        let option = format!("-{}", letters.next().unwrap_or('-'));
        let rest = Some(letters.as_str()).filter(|rest| !rest.is_empty());
        if rest.is_none() || !is_listed(options.flags, &option) {
            return (option, rest);
        }
    }
}

/// `java [OPTIONS] -jar [OPTIONS] FILE`
fn jar(args: &Words) -> Option<&str> {
    let mut words = args.iter().map(Option::as_deref);
    let mut runs_jar = false;
    loop {
        match words.next()? {
            Some("-jar") => runs_jar = true,
            Some(word) if is_listed(JAVA_OPTIONS_WITH_VALUE, word) => {
                words.next();
            }
            Some(word) if word.starts_with('-') => {}
            // Before `-jar`, an unknown word is taken for an option.
            None if !runs_jar => {}
            // A file of further arguments may name the jar.
            word => return word.filter(|word| runs_jar && !word.starts_with('@')),
        }
    }
}

/// `dotnet FILE.dll`
fn assembly<'a>(mut words: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    words.next().filter(|word| word.ends_with(".dll"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_file_is_looked_for_where_the_arguments_name_none_for_certain() {
        for line in [
            "node",
            "node -",
            "node -e code.js",
            "node --eval=1 a.js",
            "node --run start",
            "node --new-option value a.js",
            "node inspect a.js",
            "node ? a.js",
            "python3.13 -uc code",
            "ruby -S rake",
            "ruby -C /app a.rb",
            "perl -ne code",
            "php -S :80 a.php",
            "java -cp a.jar Main -jar b",
            "java -jar @arguments",
            "java -jar ? a.jar",
            "dotnet run",
        ] {
            let (name, args) = line.split_once(' ').unwrap_or((line, ""));
            let word = |word: &str| (word != "?").then(|| word.to_owned());
            let args: Vec<_> = args.split_whitespace().map(word).collect();
            assert_eq!(
                Interpreter::named(name).unwrap().source(&args),
                None,
                "{line}"
            );
        }
    }
}
