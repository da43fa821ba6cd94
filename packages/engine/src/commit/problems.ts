export type CommitProblem = { why: "empty_message" };
