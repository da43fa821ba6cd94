import * as v from "valibot";

export function fileSchema() {
  return v.object({ worktree: v.string(), path: v.string() });
}

export function planSchema() {
  return v.object({
    /** The worktree that the call acts in. */
    worktree: v.string(),
    touches: v.array(
      v.object({
        file: fileSchema(),
        kind: v.picklist(["write", "delete", "discard", "stage", "commit"]),
        /** The call reaches the file without naming it. */
        sweep: v.boolean(),
      }),
    ),
    /** The stash commits that it would pop, apply or drop. */
    stashes: v.array(v.string()),
  });
}

/** What a requested call would do, as far as it can be foreseen. */
export type Plan = v.InferOutput<ReturnType<typeof planSchema>>;

/** One thing that a call would do to one file. */
export type Touch = Plan["touches"][number];
