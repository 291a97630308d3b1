//! A context that is used again keeps its memory, and nothing else.

use gen_spirv::{Context, Options, translate};

use crate::support::{kernel, shader};

const TWICE: &str = "%unary = OpTypeFunction %i32 %i32
    %twice = OpFunction %i32 0 %unary; %a = OpFunctionParameter %i32; %start = OpLabel
    %sum = OpIAdd %i32 %a %a; OpReturnValue %sum; OpFunctionEnd";

#[test]
fn earlier_modules_do_not_change_the_result() {
    let modules = [
        kernel(TWICE, "%y = OpFunctionCall %i32 %twice %x; OpStore %here %y"),
        kernel(
            "",
            "%is_low = OpULessThan %bool %x %n2; OpBranchConditional %is_low %then %after
            %then = OpLabel; OpBranch %after
            %after = OpLabel; %y = OpPhi %i32 %n1 %entry %n3 %then; OpStore %here %y",
        ),
        // Refused while the caller's builder waits for the callee's.
        kernel(&TWICE.replace("%a %a", "%a %missing"), "%y = OpFunctionCall %i32 %twice %x"),
        shader("", ""),
    ];
    let (mut context, options) = (Context::default(), Options::new());
    for (n, bytes) in modules.iter().enumerate().cycle().take(3 * modules.len()) {
        let expected = translate(bytes, &options).map(|module| module.to_string());
        assert_eq!(expected.is_err(), n == 2, "{expected:?}");
        let outcome = context.translate(bytes, &options);
        assert_eq!(outcome.as_ref().map(ToString::to_string), expected.as_ref().cloned());
        outcome.into_iter().for_each(|module| context.recycle(module));
    }
}
