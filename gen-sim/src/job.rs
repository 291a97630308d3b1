//! What the threads of a launch of any kind read: its code, its shape and its settings.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::atomic::AtomicU64;

use gen_zebin::{Dispatch, Kernel};

use crate::code::{Code, Op};
use crate::error::{Outcome, Problem, Site, fault};
use crate::image::Images;
use crate::memory::{Space, ThreadMemory};
use crate::registers::lanes_of;
use crate::{Cause, Context, Fault, Registers, Related, Simulator, ThreadId};

/// Gives a thread its payload, and says where its memory is.
pub(crate) type Dispatcher<'a> = dyn Fn(ThreadId, &mut Registers, &mut ThreadMemory) + Sync + 'a;

#[derive(Clone, Copy)]
pub(crate) enum Kind<'a> {
    /// A kernel with a description.
    Described { kernel: &'a Kernel, dispatch: &'a Dispatch },
    /// Bare code, with the caller's payloads.
    Raw,
    /// A few loose instructions, which end where they stop.
    Fragment,
}

pub(crate) struct Job<'a> {
    pub simulator: &'a Simulator<'a>,
    pub code: &'a Code,
    /// The index of the instruction at which threads start.
    pub entry: usize,
    pub groups: u64,
    /// The dispatch mask of each thread of a group.
    pub masks: &'a [u32],
    /// What is bound at each binding-table index.
    pub surfaces: &'a [Option<Space>],
    pub images: Images<'a>,
    pub local_bytes: u32,
    pub scratch_bytes: u32,
    pub private_bytes: u32,
    pub has_barrier: bool,
    pub kind: Kind<'a>,
    /// Whether the user wants cycles, or the code reads them.
    pub is_timed: bool,
    pub dispatcher: &'a Dispatcher<'a>,
}

/// What the workers of a launch tell each other.
pub(crate) struct Status {
    /// How many groups are done.
    pub finished: AtomicU64,
    /// The first group whose outcome no longer matters, as an earlier one has faulted.
    pub abandoned: AtomicU64,
}

/// The table in which each index has its space. Of two with one index, the first counts.
pub(crate) fn binding_table(bindings: impl Iterator<Item = (u8, Space)>) -> Vec<Option<Space>> {
    let mut table = vec![None; 256];
    bindings.for_each(|(index, space)| _ = table[usize::from(index)].get_or_insert(space));
    table
}

impl Job<'_> {
    /// The role of the other threads of an interrupted launch.
    pub const ALSO_RUNNING: &'static str = "also running";

    /// Whether anything needs the threads' paths.
    #[inline(always)]
    pub fn keeps_history(&self) -> bool {
        self.is_timed || self.code.has_scoreboard
    }

    /// Whether the source may rely on the lanes' lock step, and the compiler may have dropped barriers.
    pub fn trusts_lock_step(&self) -> bool {
        matches!(self.kind, Kind::Described { kernel, .. }
            if kernel.requires_simd || kernel.required_group_size.is_some() && self.masks.len() == 1)
    }

    #[cold]
    pub fn fault(&self, site: Site, problem: Problem) -> Box<Fault> {
        let Related { thread, offset, instruction, context, .. } = self.related("", site);
        let related = problem.related.map(|(role, site)| self.related(role, site)).into_iter().collect();
        Box::new(Fault { thread, offset, instruction, context, cause: problem.cause, related, printed: Vec::new() })
    }

    /// Describes a place that has this `role` in a fault.
    #[cold]
    pub fn related(&self, role: &'static str, Site { thread, index, lanes }: Site) -> Related {
        let Op { offset, ref instruction, .. } = self.code.ops[index];
        let instruction = gen_encode::text::display(self.code.target, instruction).to_string().trim().into();
        let mut context = Context { lanes: lanes & self.masks[thread.thread as usize], ..Context::default() };
        if let Kind::Described { kernel, dispatch } = self.kind {
            let global_id = |lane| dispatch.global_id(thread.group, thread.thread, lane as u32);
            context.source = kernel.line_at(offset).cloned();
            context.work_items = lanes_of(context.lanes).map(global_id).collect();
        }
        Related { role, thread, offset, instruction, context }
    }

    /// Faults or warns, as the simulator is set to.
    #[cold]
    pub fn meet_erratum(
        &self,
        thread: ThreadId,
        index: usize,
        warnings: &mut BTreeMap<usize, Fault>,
        erratum: &dyn Display,
    ) -> Outcome {
        if self.simulator.is_strict {
            fault!(Erratum, "{erratum}");
        }
        let problem = || Cause::Erratum(erratum.to_string()).into();
        warnings.entry(index).or_insert_with(|| *self.fault(Site { thread, index, lanes: 0 }, problem()));
        Ok(())
    }
}
