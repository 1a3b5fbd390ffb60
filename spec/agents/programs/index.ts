import { claudeCode } from './claude-code.js';
import { codexWithCode, codexWithFunctions } from './codex.js';
import { geminiCli } from './gemini-cli.js';
import { opencode } from './opencode.js';

export const PROGRAMS: any[] = [claudeCode, codexWithFunctions, codexWithCode, geminiCli, opencode];
