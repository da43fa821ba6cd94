/** `command` is the git command that has stopped half-way. */
export type UpdateProblem = { why: "git_in_progress"; command: string };
