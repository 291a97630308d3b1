//! The `--target` option.

use gen_isa::Target;

/// Flatten this into a subcommand's arguments.
#[derive(clap::Args)]
pub struct TargetArg {
    /// The GPU: ivb, hsw, bdw, chv, skl, bxt, icl or tgl; or a code name, generation or PCI id (see `genc targets`)
    #[arg(short, long)]
    pub target: Target,
}
