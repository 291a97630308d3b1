#version 450
// Moves the odd inputs to the front, in order, with sub-group operations of any width. The count comes first.
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
layout(local_size_x = 64) in;
layout(binding = 0) writeonly buffer Kept { uint count; uint kept[]; };
layout(binding = 1) readonly buffer Input { uint values[]; };
shared uint totals[16];

void main() {
    uint value = values[gl_LocalInvocationIndex];
    uvec4 votes = subgroupBallot((value & 1) != 0);
    if (subgroupElect())
        totals[gl_SubgroupID] = subgroupBallotBitCount(votes);
    barrier();
    uint total = gl_SubgroupInvocationID < gl_NumSubgroups ? totals[gl_SubgroupInvocationID] : 0;
    uint start = subgroupAdd(gl_SubgroupInvocationID < gl_SubgroupID ? total : 0);
    count = subgroupAdd(total);
    if (subgroupInverseBallot(votes))
        kept[start + subgroupBallotExclusiveBitCount(votes)] = value;
}
