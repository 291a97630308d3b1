//! The options of `clBuildProgram`, on the command line.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use gen_opencl_c::BuildOptions;

/// Respells the options that have one dash and a long name, which clap would take for rows of short ones.
pub fn respell(words: impl IntoIterator<Item = OsString>) -> Vec<OsString> {
    let (mut words, mut respelled) = (words.into_iter(), Vec::new());
    while let Some(word) = words.next() {
        match word.to_str() {
            Some("--") => respelled.extend([word].into_iter().chain(&mut words)),
            Some("--options") => respelled.extend([word].into_iter().chain(words.next())),
            Some("-include") => respelled.push("--include".into()),
            Some(name @ ("-cl-intel-num-thread-per-eu" | "-cl-intel-reqd-eu-thread-count")) => {
                respelled.push(format!("--options={name}={}", words.next().unwrap_or_default().display()).into());
            }
            Some(option) if option.starts_with("-cl-") || matches!(option, "-w" | "-Werror" | "-g") => {
                respelled.push(format!("--options={option}").into());
            }
            _ => respelled.push(word),
        }
    }
    respelled
}

/// Flatten this into a subcommand's arguments. It is written out because the order of different options matters.
pub struct BuildArgs(pub BuildOptions);

impl clap::Args for BuildArgs {
    fn augment_args(command: Command) -> Command {
        let arg = |id, value, help| Arg::new(id).value_name(value).help(help).action(ArgAction::Append);
        let options = "OpenCL: options as clBuildProgram takes them; -cl-*, -w, -Werror and -g may also stand alone";
        command.args([
            arg("-D", "NAME[=VALUE]", "OpenCL C: define a macro").short('D'),
            arg("-U", "NAME", "OpenCL C: undefine a macro").short('U'),
            arg("-I", "FOLDER", "OpenCL C: search this folder for included files")
                .short('I')
                .value_parser(value_parser!(PathBuf)),
            arg("-include", "FILE", "OpenCL C: include this file first; also -include").long("include"),
            arg("-cl-std", "VERSION", "OpenCL C: CL1.1, CL1.2 (the default), CL2.0 or CL3.0").long("cl-std"),
            arg("--fp64", "", "OpenCL C: announce doubles even on a target that must emulate them")
                .long("fp64")
                .num_args(0)
                .default_missing_value(""),
            arg("options", "STRING", options).long("options").allow_hyphen_values(true),
        ])
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for BuildArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut args = Self(BuildOptions::new());
        args.update_from_arg_matches(matches).map(|()| args)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        let uses = |id| {
            let places = matches.indices_of(id).into_iter().flatten();
            places.zip(matches.get_raw(id).into_iter().flatten()).map(move |(place, value)| (place, id, value))
        };
        let mut given: Vec<_> =
            ["-D", "-U", "-I", "-include", "-cl-std", "--fp64", "options"].into_iter().flat_map(uses).collect();
        given.sort_unstable();
        let added = given.into_iter().try_for_each(|(_, id, value)| match (id, &*value.to_string_lossy()) {
            ("options", text) => self.0.add_string(text),
            ("-cl-std", version) => self.0.add_words(&[format!("{id}={version}")]),
            ("--fp64", _) => self.0.add_words(&["-cl-fp64-gen-emu"]),
            ("-I", _) => {
                self.0.add_folder(value);
                Ok(())
            }
            (_, value) => self.0.add_words(&[id, value]),
        });
        added.map_err(|error| clap::Error::raw(ErrorKind::InvalidValue, error))
    }
}
