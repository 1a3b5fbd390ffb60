import { Injectable, UnauthorizedException } from '@nestjs/common';
import type { CanActivate, ExecutionContext } from '@nestjs/common';
import type { Principal } from 'tesseron-rx';

/** A real service would verify a signed token. */
export const USERS = new Map<string, Principal>([
  ['alice-token', { id: 'alice', scopes: ['refund'] }],
  ['bob-token', { id: 'bob', scopes: [] }],
]);

export const userOf = (authorization?: string | null): Principal | undefined =>
  USERS.get(/^Bearer +(\S+)$/i.exec(authorization ?? '')?.[1] ?? '');

/** An ordinary guard, as written for routes. It serves agents unchanged. */
@Injectable()
export class RefundGuard implements CanActivate {
  canActivate(context: ExecutionContext): boolean {
    const request = context.switchToHttp().getRequest<{ headers: { authorization?: string } }>();
    const user = userOf(request.headers.authorization);
    if (!user) throw new UnauthorizedException();
    return user.scopes?.includes('refund') ?? false;
  }
}
