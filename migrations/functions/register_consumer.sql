-- Merges one entry of a registry's `consumers`, for factline.register. A scope only widens, since the entry may come from
-- a deploy that was rolled back: `wider` says that the scope keeps types which the entry lacks.
create or replace function factline.register_consumer(p_entry jsonb, out changed boolean, out wider boolean) returns record
language plpgsql as $$
declare
  v_id text := p_entry ->> 'consumerId';
  v_domain text := p_entry ->> 'sourceDomain';
  v_start text := p_entry ->> 'start';
  v_types text[] := factline.checked_types(v_id, v_domain, p_entry -> 'factTypes');
  v_known factline.platform_fact_consumer;
  v_scope text[];
begin
  select * into v_known from factline.platform_fact_consumer where consumer_id = v_id;
  if found then
    if v_known.source_domain <> v_domain then
      perform factline.fail('CONSUMER_DOMAIN_CONFLICT',
        'The consumer %s reads the source domain %s. Another domain takes a new consumer.', v_id, v_known.source_domain);
    end if;
    update factline.platform_fact_consumer c
    set queue = p_entry ->> 'queue', replay_allowed = coalesce((p_entry ->> 'replayAllowed')::boolean, replay_allowed)
    where consumer_id = v_id returning c is distinct from v_known into changed;
    select case when fact_types is not null and v_types is not null
      then array(select distinct t collate "C" from unnest(fact_types || v_types collate "C") t order by 1) end
    into v_scope from factline.platform_fact_scope where consumer_id = v_id and until_revision is null;
    wider := v_scope is distinct from v_types;
    changed := factline.set_scope(v_id, v_scope) or changed;
    return;
  end if;

  if (factline.last_amendment('{consumer.delete}', jsonb_build_object('consumerId', v_id))).action is not null then
    perform factline.fail('CONSUMER_DELETED',
      'The consumer %s was deleted, and its inboxes still know what it applied, so it would skip history. Give a new consumer a new id, or bring this one back with `factline consumers restore`.',
      v_id);
  end if;
  if v_start is null and exists (
    select from factline.platform_fact_log l,
      lateral (select from factline.platform_fact where tenant_id = l.tenant_id and source_domain = v_domain and version > 0 limit 1) f
  ) then
    perform factline.fail('START_REQUIRED',
      'The source domain %s has facts already, so say where the consumer %s starts: "beginning" or "now".', v_domain, v_id);
  end if;
  insert into factline.platform_fact_consumer (consumer_id, source_domain, queue, replay_allowed)
  values (v_id, v_domain, p_entry ->> 'queue', coalesce((p_entry ->> 'replayAllowed')::boolean, false));
  if v_start = 'now' then
    perform factline.set_scope(v_id, v_types);
  else
    insert into factline.platform_fact_scope (consumer_id, from_revision, fact_types) values (v_id, 0, v_types);
    perform factline.subscribe_to_history(v_id, v_domain);
  end if;
  changed := true;
  wider := false;
end $$;

revoke all on function factline.register_consumer from public;
