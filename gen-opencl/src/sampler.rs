//! Samplers.

use std::sync::Arc;

use gen_zebin::{Addressing, Filter};
use opencl_sys::*;

use crate::context::{Context, Properties};
use crate::error::{Result, ensure};
use crate::handle::{Handle, Object, object};
use crate::info::Info;

const ADDRESSING: [(cl_addressing_mode, Addressing); 5] = [
    (CL_ADDRESS_NONE, Addressing::None),
    (CL_ADDRESS_CLAMP, Addressing::Clamp),
    (CL_ADDRESS_CLAMP_TO_EDGE, Addressing::ClampToEdge),
    (CL_ADDRESS_REPEAT, Addressing::Repeat),
    (CL_ADDRESS_MIRRORED_REPEAT, Addressing::MirroredRepeat),
];
const FILTERS: [(cl_filter_mode, Filter); 2] =
    [(CL_FILTER_NEAREST, Filter::Nearest), (CL_FILTER_LINEAR, Filter::Linear)];

pub struct Sampler {
    handle: Handle,
    context: Arc<Context>,
    pub state: gen_zebin::Sampler,
    properties: Properties,
}

object!(Sampler, CL_INVALID_SAMPLER);

impl Sampler {
    pub fn new(
        context: Arc<Context>,
        [normalized, addressing, filter]: [u64; 3],
        properties: Properties,
    ) -> Result<Arc<Self>> {
        ensure(normalized <= 1, CL_INVALID_VALUE)?;
        let state = gen_zebin::Sampler::new(meaning(&ADDRESSING, addressing)?, meaning(&FILTERS, filter)?);
        Ok(Arc::new(Self { handle: Handle::default(), context, state: state.normalized(normalized == 1), properties }))
    }

    pub fn with_properties(context: Arc<Context>, properties: Properties) -> Result<Arc<Self>> {
        let defaults = [
            (CL_SAMPLER_NORMALIZED_COORDS, CL_TRUE),
            (CL_SAMPLER_ADDRESSING_MODE, CL_ADDRESS_CLAMP),
            (CL_SAMPLER_FILTER_MODE, CL_FILTER_NEAREST),
        ];
        properties.check(&defaults.map(|(name, _)| name.into()), CL_INVALID_VALUE)?;
        let values = defaults.map(|(name, default)| properties.get(name.into()).unwrap_or(default.into()));
        Self::new(context, values, properties)
    }

    pub fn info(&self, name: cl_sampler_info) -> Result<Info> {
        Ok(match name {
            CL_SAMPLER_REFERENCE_COUNT => self.reference_count().into(),
            CL_SAMPLER_CONTEXT => self.context.raw().into(),
            CL_SAMPLER_NORMALIZED_COORDS => self.state.normalized.into(),
            CL_SAMPLER_ADDRESSING_MODE => number(&ADDRESSING, self.state.addressing).into(),
            CL_SAMPLER_FILTER_MODE => number(&FILTERS, self.state.filter).into(),
            CL_SAMPLER_PROPERTIES => self.properties.info(),
            _ => return Err(CL_INVALID_VALUE),
        })
    }
}

fn meaning<T: Copy>(table: &[(u32, T)], number: u64) -> Result<T> {
    table.iter().find(|row| u64::from(row.0) == number).map(|row| row.1).ok_or(CL_INVALID_VALUE)
}

fn number<T: PartialEq>(table: &[(u32, T)], meaning: T) -> u32 {
    table.iter().find(|row| row.1 == meaning).map_or(0, |row| row.0)
}
