// Nest keeps what its decorators say under keys that its entry points do not export. They stand
// here alone, and `npm run test:package` runs this folder's specs on each supported major version.
export {
  CUSTOM_ROUTE_ARGS_METADATA,
  ENTRY_PROVIDER_WATERMARK,
  EXCEPTION_FILTERS_METADATA,
  FILTER_CATCH_EXCEPTIONS,
  GUARDS_METADATA,
  INTERCEPTORS_METADATA,
  PIPES_METADATA,
  ROUTE_ARGS_METADATA,
} from '@nestjs/common/constants.js';
export { RouteParamtypes } from '@nestjs/common/enums/route-paramtypes.enum.js';
export { REQUEST_CONTEXT_ID } from '@nestjs/core/router/request/request-constants.js';
