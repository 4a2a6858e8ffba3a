// AssemblyScript. Finds each row's slot in the state of its group.
//
// `slots` is the address of the first group's double, and `stride` the size of a group's state. `rows` lists the rows that
// count, or is 0 for all. `groups` has each row's group, or is 0 if there is only one.

export function rowAt(rows: usize, index: usize): usize {
  return rows ? load<u32>(rows + (index << 2)) : index;
}

export function groupOf(groups: usize, row: usize): usize {
  return groups ? load<u32>(groups + (row << 2)) : 0;
}

/** Loops over all rows read four rows' groups before they write, as some processors won't read past a write of unknown address. */
export function slotsOfFour(slots: usize, stride: usize, groups: usize, row: usize): v128 {
  return i32x4.add(i32x4.splat(slots), i32x4.mul(v128.load(groups + (row << 2)), i32x4.splat(stride)));
}
