-- What an id that was appended before gives: its first result, if this is the same fact. Null if the id is free.
create or replace function factline.append_repeat(
  p_tenant text, p_fact text, p_domain text, p_stream text, p_type text, p_content text, p_closing text
) returns text
language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_indexscan = on set enable_sort = off
set enable_mergejoin = off set enable_hashjoin = off set jit = off set plan_cache_mode = force_generic_plan
set work_mem = '32MB'
as $$
declare
  v_first factline.platform_client_fact_outbox;
  v_ending text;
  v_same boolean;
begin
  select * into v_first from factline.platform_client_fact_outbox where tenant_id = p_tenant and fact_id = p_fact;
  if found then
    -- In canonical order the payload is followed by the stream alone, so equal endings mean equal payloads.
    v_ending := p_content || v_first.previous_version || p_closing || v_first.version || '}';
    v_same := right(v_first.submission, length(v_ending)) = v_ending;
  else
    select source_domain, stream_id, fact_type, version, digest, content_digest = encode(sha256(convert_to(p_content, 'UTF8')), 'hex')
    into v_first.source_domain, v_first.stream_id, v_first.fact_type, v_first.version, v_first.digest, v_same
    from factline.platform_client_fact_pruned where tenant_id = p_tenant and fact_id = p_fact;
    if not found then
      return null;
    end if;
  end if;
  if v_same is null then
    perform factline.fail('FACT_ID_CONFLICT',
      'The id %s belongs to a fact that was voided or erased. Give this fact an id of its own.', p_fact);
  elsif not v_same or (v_first.source_domain, v_first.stream_id, v_first.fact_type) <> (p_domain, p_stream, p_type) then
    perform factline.fail('FACT_ID_CONFLICT',
      'The id %s belongs to a fact with another stream, type or payload. Give this fact an id of its own.', p_fact);
  end if;
  return v_first.digest || chr(9) || v_first.version;
end $$;

revoke all on function factline.append_repeat from public;
grant execute on function factline.append_repeat to factline_tenant;
