-- One atomic change. KEYS are the writes' keys, then the buckets'.
-- ARGV: the prefix of index keys; the number of writes; for each write the expected
-- version, the new text ('' deletes) and the milliseconds to live (0: for ever); for
-- each bucket its rate and its capacity.
-- Returns {0} when done, {-1} on a conflict, or {bucket's number, microseconds to wait}.
local indexes, writes = ARGV[1], tonumber(ARGV[2])
local YEAR = 365 * 86400

local function head(text)
  if not text then return '0', '' end
  return string.match(text, '^(%d+) (%S*)\n')
end

local function whole(number) return string.format('%.0f', math.ceil(number)) end

local was_listed = {}
for i = 1, writes do
  local version
  version, was_listed[i] = head(redis.call('GET', KEYS[i]))
  if version ~= ARGV[3 * i] then return {-1} end
end

local clock = redis.call('TIME')
local now = clock[1] * 1e6 + clock[2]

local buckets, emptiest, longest = {}, 0, 0
for i = 1, #KEYS - writes do
  local rate, capacity = tonumber(ARGV[3 * writes + 2 * i + 1]), tonumber(ARGV[3 * writes + 2 * i + 2])
  local tokens, level = capacity, redis.call('GET', KEYS[writes + i])
  if level then
    local left, at = string.match(level, '^(%S+) (%S+)$')
    tokens = math.min(capacity, left + math.max(0, now - at) / 1e6 * rate)
  end
  local wait = math.min(YEAR, (1 - tokens) / rate)
  if tokens < 1 - 1e-9 and wait > longest then emptiest, longest = i, wait end
  buckets[i] = {left = tokens - 1, refill = math.min(YEAR, (capacity - tokens + 1) / rate)}
end
if emptiest > 0 then return {emptiest, math.ceil(longest * 1e6)} end

-- A full bucket is the same as none, so each expires once it has refilled.
for i, bucket in ipairs(buckets) do
  redis.call('SET', KEYS[writes + i], string.format('%.17g %.0f', bucket.left, now), 'PX', whole(bucket.refill * 1000 + 1))
end

-- An index is a sorted set of keys by expiry, which lives as long as the last of them.
local function list(index, key, ttl)
  redis.call('ZADD', index, ttl == '0' and 'inf' or whole(now / 1000 + ttl + 1), key)
  redis.call('ZREMRANGEBYSCORE', index, '-inf', whole(now / 1000 - 1000))
  local last = redis.call('ZREVRANGE', index, 0, 0, 'WITHSCORES')[2]
  if last == 'inf' then
    redis.call('PERSIST', index)
  else
    redis.call('PEXPIREAT', index, whole(tonumber(last)))
  end
end

for i = 1, writes do
  local text, ttl = ARGV[3 * i + 1], ARGV[3 * i + 2]
  if text == '' then
    redis.call('DEL', KEYS[i])
  elseif ttl == '0' then
    redis.call('SET', KEYS[i], text)
  else
    redis.call('SET', KEYS[i], text, 'PX', ttl)
  end
  if was_listed[i] ~= '' then redis.call('ZREM', indexes .. was_listed[i], KEYS[i]) end
  local _, listed = head(text)
  if text ~= '' and listed ~= '' then list(indexes .. listed, KEYS[i], ttl) end
end
return {0}
