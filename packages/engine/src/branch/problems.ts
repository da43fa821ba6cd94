export type BranchProblem = { why: "bad_branch_name"; name: string };
