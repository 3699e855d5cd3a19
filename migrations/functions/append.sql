-- Appends facts, and gives a line of digest and version for each.
--
-- p_facts has a line a fact, sorted by stream, with these fields between tabs: 1 id, 2 domain, 3 stream, 4 type,
-- 5 version or nothing, 6 on a stream's first line how many facts it has here, 7 to 9 the submission around its versions,
-- 10 anything if the caller chose the id.
create or replace function factline.append(p_tenant text, p_adopt boolean, p_max_bytes int, p_facts text)
returns text
language plpgsql as $$
declare
  v_setting text := coalesce(current_setting('app.current_tenant_id', true), '');
  v_line text;
  f text[];
  v_left int;
  v_reserved bigint;
  v_head bigint;
  v_version bigint;
  v_submission text;
  v_digest text;
  v_first text;
  v_results text[] := '{}';
begin
  if v_setting = '' and p_adopt then
    perform set_config('app.current_tenant_id', p_tenant, true);
  elsif v_setting = '' then
    perform factline.fail('NO_TENANT',
      'This is not a transaction with a tenant. Append inside tenantTransactions(pool)(tenantId, ...), or through an ORM adapter.');
  elsif v_setting <> p_tenant then
    perform factline.fail('WRONG_TENANT', 'The fact is for the tenant %s, and the transaction for %s.', p_tenant, v_setting);
  end if;

  foreach v_line in array string_to_array(p_facts, chr(10)) loop
    f := string_to_array(v_line, chr(9), '');
    if f[6] is not null then
      -- Locks the head until the caller commits, and moves it to where it will most likely end.
      v_left := f[6];
      insert into factline.platform_client_fact_stream as head (tenant_id, source_domain, stream_id, version)
      values (p_tenant, f[2], f[3], v_left)
      on conflict (tenant_id, source_domain, stream_id) do update set version = head.version + excluded.version
      returning version into v_reserved;
      v_head := v_reserved - v_left;
    end if;

    v_version := coalesce(f[5]::bigint, v_head + 1);
    v_digest := null;
    if v_version > v_head and v_version < 9007199254740992 then
      v_submission := f[7] || f[8] || v_head::text || f[9] || v_version::text || '}';
      if octet_length(v_submission) > p_max_bytes then
        perform factline.fail('FACT_TOO_LARGE', 'The fact %s is larger than ' || p_max_bytes || ' bytes.', f[1]);
      end if;
      insert into factline.platform_client_fact_outbox
        (tenant_id, fact_id, source_domain, stream_id, fact_type, version, previous_version, digest, submission, content_digest)
      values
        (p_tenant, f[1], f[2], f[3], f[4], v_version, v_head, encode(sha256(convert_to(v_submission, 'UTF8')), 'hex'), v_submission,
          case when f[10] is not null then encode(sha256(convert_to(f[8], 'UTF8')), 'hex') end)
      on conflict (tenant_id, fact_id) do nothing
      returning digest into v_digest;
      -- After the insert, which has waited for whoever was pruning the id's first row.
      if v_digest is not null and f[10] is not null then
        if factline.undo_pruned_repeat(p_tenant, f[1]) then
          v_digest := null;
        end if;
      end if;
    end if;

    if v_digest is not null then
      v_results := v_results || (v_digest || chr(9) || v_version::text);
      v_head := v_version;
    else
      v_first := factline.append_repeat(p_tenant, f[1], f[2], f[3], f[4], f[8], f[9]);
      if v_first is null then
        perform factline.fail('STREAM_VERSION_CONFLICT',
          'The stream %s is at version ' || v_head || ', so it cannot take version ' || v_version || '.', f[3]);
      end if;
      v_results := v_results || v_first;
    end if;

    v_left := v_left - 1;
    if v_left = 0 and v_head <> v_reserved then
      insert into factline.platform_client_fact_stream (tenant_id, source_domain, stream_id, version)
      values (p_tenant, f[2], f[3], v_head)
      on conflict (tenant_id, source_domain, stream_id) do update set version = excluded.version;
    end if;
  end loop;

  if v_setting = '' then
    perform set_config('app.current_tenant_id', '', true);
  end if;
  return array_to_string(v_results, chr(10));
end $$;

revoke all on function factline.append from public;
grant execute on function factline.append to factline_tenant;
