//! Random scripts, of which the walk must foresee what a real shell ends by running.

use std::process::{Command, Stdio};

use fastrand::Rng;

use super::trial::programs_run_by;

/// It shows its words, each with a bar after it.
const SHOW: &str = "exec printf '%s|' shown";
const ARGUMENTS: [&str; 6] = ["serve", "-v", "a b", "x.conf", "/usr/bin/x", "2"];

/// Pieces of scripts, a line each. `WORD`, `TEST` and `BLOCK` stand for further pieces.
struct Dialect {
    words: &'static str,
    tests: &'static str,
    commands: &'static str,
    compounds: &'static str,
}

const POSIX: Dialect = Dialect {
    words: r#"serve
        -v
        'a  b'
        a\ b"c\"\d"
        ""
        $a
        "$b"
        x"$a"y
        "$1"
        $2
        "$*"
        $#
        "${1#-}"
        "${a%.*}"
        "${1##*/}"
        "${b%%[ .]*}"
        "${3:-d e}"
        ${3-d e}
        "${c:=new}"
        ${a:+"$b"}
        "${#a}"
        $((n + 2 - 1))
        "$(echo "$a" z)"
        `printf %s "$b"`
        "$(basename "/p/$n")"
        "$(dirname "/p/q$n")""#,
    tests: r#"[ "$1" = serve ]
        [ "${1#-}" != "$1" ]
        [ -z "$a" ]
        test -n "$b"
        [ "$2" ]
        [ $# -gt 1 ]
        [ "$n" -le 1 -a ! "$a" = serve ]
        [ \( $# -eq 0 \) -o "$n" -ne 1 ]
        [ -f /no/such/file ]
        command -v cd >/dev/null
        ! [ "$a" = "$1" ]
        TEST && TEST
        TEST || TEST
        echo | grep -q x
        false"#,
    commands: r#"a=WORD
        b=WORD
        export a=x.y b
        n=$((n + 1))
        set -- WORD "$@"
        set -- "$@" WORD WORD
        set -- $*
        [ $# -eq 0 ] || shift
        eval 'b=$1; set -- "$b" "$@"'
        unset c; c=
        a=kept true
        read a </dev/null
        set -f
        : WORD #commentNEWLINE:
        cat >/dev/null <<-'END'NEWLINE$a )NEWLINE	ENDNEWLINE:"#,
    compounds: r#"if TEST; then BLOCK; fi
        if TEST; then BLOCK; elif TEST; then BLOCK; else BLOCK; fi
        TEST && { BLOCK; }
        TEST && { SHOW early WORD; }
        case WORD in -*) BLOCK;; (serve|*.c?nf) BLOCK;; [!a-f]*) ;; *) BLOCK;; esac
        for b in WORD WORD; do TEST && continue; BLOCK; done
        for a do TEST && break; b=$a; done
        while [ $# -gt 1 ]; do a=$1; shift; done
        until [ "$n" -ge 3 ]; do n=$((n + 1)); done
        while getopts v b 2>/dev/null; do a=$b; done
        f() { local a=in; b=$a$1; TEST && return 1; set -- x; }; f WORD || a=failed
        (a=inner; set -- inner)
        IFS=.; set -- $a; unset IFS"#,
};

const BASH: Dialect = Dialect {
    words: r#""${1:0:1}"
        "${list[1]}"
        "${#list[@]}"
        "${!name}"
        "${a//x/y}"
        $'t\tu'
        "${FUNCNAME[0]}""#,
    tests: r#"[[ $1 == -* ]]
        [[ $a != "$b" && ( -n $2 || $n -lt 2 ) ]]
        [[ $1 =~ ^(serve|a b)$ ]]
        [[ -v a ]]
        (( n > 1 ))"#,
    commands: r#"list=(WORD "$@")
        list+=(WORD)
        list[1]=WORD
        a+=WORD
        set -- "${list[@]}"
        set -- "${@:2}"
        set -- "${list[@]:1:1}" {x,y}
        declare -x b=WORD
        printf -v a %s WORD
        let n++
        read -r a < <(echo x)"#,
    compounds: r#"function g { local -a list=("$@"); a=${list[0]}; }; g WORD
        for ((n = 0; n < 2; n++)); do a=x$a; done"#,
};

struct Writer<'a> {
    random: Rng,
    dialects: &'a [Dialect],
}

impl Writer<'_> {
    fn pick(&mut self, part: fn(&Dialect) -> &'static str) -> &'static str {
        let lines = self
            .dialects
            .iter()
            .flat_map(|dialect| part(dialect).lines());
        let lines: Vec<&str> = lines.collect();
        lines[self.random.usize(..lines.len())].trim_start()
    }

    fn script(&mut self) -> String {
        let mut script = "a=x.conf b= c= n=1 name=b\n".to_owned();
        for _ in 0..self.random.usize(1..5) {
            script += match self.random.bool() {
                true => self.pick(|dialect| dialect.commands),
                false => self.pick(|dialect| dialect.compounds),
            };
            script += "\n";
        }
        script += "SHOW WORD \"$a\" \"$b\" \"$@\"\n";
        self.fill(&mut script, "BLOCK", |dialect| dialect.commands);
        self.fill(&mut script, "TEST", |dialect| dialect.tests);
        self.fill(&mut script, "WORD", |dialect| dialect.words);
        script.replace("SHOW", SHOW).replace("NEWLINE", "\n")
    }

    fn fill(&mut self, script: &mut String, hole: &str, part: fn(&Dialect) -> &'static str) {
        while script.contains(hole) {
            *script = script.replacen(hole, self.pick(part), 1);
        }
    }
}

/// An unknown word may stand for any number of them, so nothing after it is compared.
fn foresees(argv: &[Option<String>], output: &str) -> bool {
    let shown = argv.iter().skip(["printf", "%s|"].len());
    let known: String = shown
        .map_while(|word| Some(format!("{}|", word.as_ref()?)))
        .collect();
    known == output || (argv.contains(&None) && output.starts_with(&known))
}

fn compare(shell: &str, dialects: &[Dialect]) {
    let scripts = std::env::var("RELPROOF_SCRIPTS").map_or(500, |count| count.parse().unwrap());
    let empty_folder = tempfile::tempdir().unwrap();
    let mut exact = 0;
    for seed in 0..scripts {
        let random = Rng::with_seed(seed);
        let mut writer = Writer { random, dialects };
        let script = writer.script();
        let count = writer.random.usize(..4);
        let args = writer.random.choose_multiple(ARGUMENTS, count);
        let real = Command::new(shell)
            .args(["-c", &script, "start"])
            .args(&args)
            .env_clear()
            .env("PATH", std::env::var("PATH").unwrap())
            .current_dir(&empty_folder)
            .stdin(Stdio::null())
            .output()
            .unwrap();
        assert!(real.status.success(), "seed {seed}: {script}{real:?}");
        let output = String::from_utf8(real.stdout).unwrap();
        let endings = programs_run_by(&script, &args).unwrap();
        assert!(
            endings.iter().any(|argv| foresees(argv, &output)),
            "seed {seed}, {args:?}\n{script}ran {output}, not {endings:?}"
        );
        exact += u64::from(matches!(&endings[..], [only] if !only.contains(&None)));
    }
    println!("{exact} of {scripts} were foreseen exactly");
    assert!(exact > scripts / 2);
}

#[test]
fn the_walk_agrees_with_sh() {
    compare("sh", &[POSIX]);
}

#[test]
#[ignore = "needs bash"]
fn the_walk_agrees_with_bash() {
    compare("bash", &[POSIX, BASH]);
}
