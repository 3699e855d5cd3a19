-- Merges one entry of a registry's `consumers`, for factline.register. Gives whether it was new or its scope changed.
create or replace function factline.register_consumer(p_entry jsonb) returns boolean
language plpgsql as $$
declare
  v_id text := p_entry ->> 'consumerId';
  v_domain text := p_entry ->> 'sourceDomain';
  v_start text := p_entry ->> 'start';
  v_types text[];
  v_known factline.platform_fact_consumer;
  v_unknown_type text;
  v_revision int := 0;
begin
  if jsonb_typeof(p_entry -> 'factTypes') = 'array' then
    v_types := array(select distinct t collate "C" from jsonb_array_elements_text(p_entry -> 'factTypes') t order by 1);
  end if;
  -- A consumer may be registered before its producer. Once the domain is known, a type that it lacks is a misspelling.
  select t into v_unknown_type from unnest(v_types) t
  where exists (select from factline.platform_fact_type where source_domain = v_domain)
    and not exists (select from factline.platform_fact_type where source_domain = v_domain and fact_type = t);
  if found then
    perform factline.fail('FACT_TYPE_NOT_REGISTERED',
      'The consumer %s asks for the fact type %s, which the source domain %s lacks. Add it under "sources" first.',
      v_id, v_unknown_type, v_domain);
  end if;

  select * into v_known from factline.platform_fact_consumer where consumer_id = v_id;
  if found then
    if v_known.source_domain <> v_domain then
      perform factline.fail('CONSUMER_DOMAIN_CONFLICT',
        'The consumer %s reads the source domain %s. Another domain takes a new consumer.', v_id, v_known.source_domain);
    end if;
    update factline.platform_fact_consumer
    set queue = case when p_entry ? 'queue' then p_entry ->> 'queue' else queue end,
      replay_allowed = coalesce((p_entry ->> 'replayAllowed')::boolean, replay_allowed)
    where consumer_id = v_id;
    if exists (select from factline.platform_fact_scope
               where consumer_id = v_id and until_revision is null and fact_types is not distinct from v_types) then
      return false;
    end if;
  else
    if v_start is null and exists (
      select from factline.platform_fact_log l,
        lateral (select from factline.platform_fact where tenant_id = l.tenant_id and source_domain = v_domain and version > 0 limit 1) f
    ) then
      perform factline.fail('START_REQUIRED',
        'The source domain %s has facts already, so say where the consumer %s starts: "beginning" or "now".', v_domain, v_id);
    end if;
    insert into factline.platform_fact_consumer (consumer_id, source_domain, queue, replay_allowed)
    values (v_id, v_domain, p_entry ->> 'queue', coalesce((p_entry ->> 'replayAllowed')::boolean, false));
  end if;

  if v_known.consumer_id is not null or v_start = 'now' then
    update factline.platform_fact_registry set revision = revision + 1 returning revision into v_revision;
    update factline.platform_fact_scope set until_revision = v_revision where consumer_id = v_id and until_revision is null;
  else
    insert into factline.platform_fact_subscription (tenant_id, consumer_id, start, head, dispatched, confirmed)
    select tenant_id, v_id, 0, position, 0, 0 from factline.platform_fact_log l
    where exists (select from factline.platform_fact where tenant_id = l.tenant_id and source_domain = v_domain and version > 0 offset 0);
  end if;
  insert into factline.platform_fact_scope (consumer_id, from_revision, fact_types) values (v_id, v_revision, v_types);
  return true;
end $$;

revoke all on function factline.register_consumer from public;
