export type UpdateProblem =
  /** `command` is the git command that has stopped half-way. */
  | { why: "git_in_progress"; command: string }
  | { why: "git_read_only"; folder: string }
  | { why: "not_private"; path: string }
  | { why: "queue_stuck" }
  | { why: "kept_changing" }
  | { why: "ref_moved"; ref: string }
  | { why: "refs_refused"; output: string }
  | { why: "index_locked"; path: string; ms: number }
  | { why: "index_unmerged"; paths: string[] }
  | { why: "checkout_failed"; stderr: string }
  | { why: "place_taken"; path: string; obstacle: string }
  | { why: "name_not_utf8"; path: string }
  | { why: "too_large_to_keep"; path: string };
