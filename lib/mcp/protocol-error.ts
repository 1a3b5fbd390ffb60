import { ProtocolError, ProtocolErrorCode } from '@modelcontextprotocol/server';
import { ErrorCode, hasCode } from '../protocol/errors.js';
import { describeError } from '../tools/results/describe-error.js';

const CLIENTS_FAULT = [
  ErrorCode.InputValidation,
  ErrorCode.InvalidParams,
  ErrorCode.ActionNotFound,
];

/** An app's code goes in the text, since MCP clients would misread it as one of their own. */
export const toProtocolError = (error: unknown): ProtocolError =>
  new ProtocolError(
    CLIENTS_FAULT.some((code) => hasCode(error, code))
      ? ProtocolErrorCode.InvalidParams
      : ProtocolErrorCode.InternalError,
    describeError(error),
  );
