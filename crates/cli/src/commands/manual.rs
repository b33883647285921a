//! The man page and the completion scripts, both made from the definition of the command line.

use clap::CommandFactory;
use clap_complete::Shell;
use clap_mangen::Man;

use crate::args::Command;
use crate::failure::Result;
use crate::stdio::print;

const BEFORE_COMMANDS: &str = r".ad l
.SH DESCRIPTION
Without IN or \fB\-o\fR, or with \fB\-\fR for either, ccb3 uses standard input and output.
It writes no binary data to a terminal, and takes no secret as an argument.
One key or passphrase file may be \fB\-\fR, unless the data is on standard input too.
.PP
A file named with \fB\-o\fR appears whole or not at all, and may be the input itself.
On standard output each chunk is authenticated before it is written,
but the plaintext is whole only if the exit status is 0.
.PP
In a pipeline, ccb3 cannot tell whether the command before it succeeded.
For a backup, use \fB\-\-exec\fR, which takes the rest of the line as a program and its arguments.
.PP
Every command that reads a file recognises both formats, ccb3 and age, and their armor.
An identity that is locked with a passphrase is asked for only if a file needs it.
.PP
Anyone who can open a file can also rewrite it, and a file for a recipient does not say who sent it.
.SH COMMANDS
";

const AFTER_COMMANDS: &str = r".SH EXIT STATUS
0 for success, 1 for a failure, 2 for wrong usage.
.SH ENVIRONMENT
.TP
.B CHACHA20BLAKE3_THREADS
The default for \fB\-\-threads\fR.
.TP
.B CHACHA20BLAKE3_BACKEND
Forces an instruction set: portable, avx2, avx512 or neon.
.TP
.B CHACHA20BLAKE3_SHAPES
Forces a form of the kernels, for tests and timings: plain, integers, doubled or both.
.SH EXAMPLES
.nf
ccb3 keygen \-o my.key
ccb3 encrypt \-k my.key \-o notes.ccb3 notes.txt
ccb3 decrypt \-k my.key notes.ccb3
ccb3 encrypt \-k my.key \-f \-o night.ccb3 \-\-exec pg_dump shop
ccb3 decrypt \-k my.key night.ccb3 \-\-exec psql \-1 shop
ccb3 encrypt \-k my.key \-\-recursive \-o vault photos
ccb3 encrypt \-\-format age \-R ~/.ssh/id_ed25519.pub \-o notes.age notes.txt
.fi
";

pub fn print_completions(shell: Shell) -> Result {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "ccb3", &mut script);
    print(script)
}

/// One page, with a section for each command, where `clap_mangen` would make a page for each.
pub fn print_man_page() -> Result {
    let mut command = Command::command().disable_help_subcommand(true);
    command.build();
    let (top, mut page) = (Man::new(command.clone()), Vec::new());
    top.render_title(&mut page)?;
    top.render_name_section(&mut page)?;
    top.render_synopsis_section(&mut page)?;
    page.extend(BEFORE_COMMANDS.bytes());

    for subcommand in command.get_subcommands() {
        let (man, mut sections) = (Man::new(subcommand.clone()), Vec::new());
        man.render_synopsis_section(&mut sections)?;
        man.render_description_section(&mut sections)?;
        man.render_options_section(&mut sections)?;
        page.extend(format!(".SS {}\n", subcommand.get_name()).bytes());
        for line in sections.split_inclusive(|&byte| byte == b'\n') {
            page.extend(if line.starts_with(b".SH") { b".PP\n" } else { line });
        }
    }
    page.extend(AFTER_COMMANDS.bytes());
    print(page)
}
