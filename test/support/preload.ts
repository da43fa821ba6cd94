import { setDefaultTimeout } from "bun:test";

// Tests start real processes. The limit catches a hang; speed is measured in bench/.
setDefaultTimeout(120_000);
