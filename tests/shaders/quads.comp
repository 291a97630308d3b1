#version 450
// Exchanges within quads of a sub-group, and sums with carries.
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_KHR_shader_subgroup_ballot : require
layout(local_size_x = 32) in;
layout(binding = 0) writeonly buffer Results { uint results[][12]; };
layout(binding = 1) readonly buffer Input { uint values[]; };

void main() {
    uint i = gl_LocalInvocationIndex, x = values[i], across = subgroupQuadSwapDiagonal(x);
    uint carry, borrow, high, low, up = subgroupShuffleUp(x, 1), down = subgroupShuffleDown(x, 1), some = 0;
    uaddCarry(x, across, carry);
    usubBorrow(x, across, borrow);
    umulExtended(x, across, high, low);
    if (i % 4 != 1)
        some = subgroupClusteredMax(x, 4);
    results[i] = uint[](
        across, subgroupQuadBroadcast(x, 2), subgroupShuffleXor(x, 1), i % 2 == 0 ? down : up,
        subgroupClusteredAdd(x, 4), some, uint(subgroupAllEqual(i / 32)), uint(subgroupAllEqual(x)),
        subgroupBallotFindMSB(gl_SubgroupLeMask) - subgroupBallotFindLSB(gl_SubgroupGeMask), carry, borrow, high);
}
