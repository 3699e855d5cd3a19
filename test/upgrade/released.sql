-- Made by generate.ts. Do not edit.


SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

CREATE FUNCTION public.platform_client_fact_append(p_tenant text, p_adopt boolean, p_max_bytes integer, p_facts text) RETURNS text
    LANGUAGE plpgsql
    AS '';

CREATE FUNCTION public.platform_client_fact_apply_activity(p_tenant text, p_end timestamp with time zone, p_step interval, p_steps integer, p_rows integer) RETURNS TABLE(step integer, facts integer, failed integer, lag double precision)
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET enable_sort TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_hashjoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET work_mem TO '32MB'
    AS '';

CREATE FUNCTION public.platform_client_fact_begin_attempt(p_tenant text, p_consumer text, p_process text, p_attempt text, p_digests text, p_alone boolean) RETURNS TABLE(attempt_id text, digests text, alone boolean, age_ms integer)
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET enable_sort TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_hashjoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET work_mem TO '32MB'
    AS '';

CREATE FUNCTION public.platform_client_fact_blocked_counts() RETURNS TABLE(tenant_id text, consumer_id text, streams bigint, versions numeric, since timestamp with time zone)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET enable_sort TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_hashjoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET work_mem TO '32MB'
    AS '';

CREATE FUNCTION public.platform_client_fact_consumers() RETURNS TABLE(consumer_id text)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS '';

CREATE FUNCTION public.platform_client_fact_due_inboxes(p_consumers text[]) RETURNS TABLE(tenant_id text, consumer_id text)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET enable_sort TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_hashjoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET work_mem TO '32MB'
    AS '';

CREATE FUNCTION public.platform_client_fact_due_tenants() RETURNS TABLE(tenant_id text)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET enable_sort TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_hashjoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET work_mem TO '32MB'
    AS '';

CREATE FUNCTION public.platform_client_fact_end_attempts(p_tenant text, p_consumer text, p_attempts text[]) RETURNS integer
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET enable_sort TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_hashjoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET work_mem TO '32MB'
    AS '';

CREATE FUNCTION public.platform_client_fact_expired(p_table text, p_column text, p_age interval, p_window integer) RETURNS TABLE(tenant_id text, oldest text, newest text)
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET enable_sort TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_hashjoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET work_mem TO '32MB'
    AS '';

CREATE FUNCTION public.platform_client_fact_export_activity(p_tenant text, p_end timestamp with time zone, p_step interval, p_steps integer, p_rows integer) RETURNS TABLE(step integer, facts integer, lag double precision)
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET enable_sort TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_hashjoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET work_mem TO '32MB'
    AS '';

CREATE FUNCTION public.platform_client_fact_failure_counts() RETURNS TABLE(tenant_id text, consumer_id text, source_domain text, fact_type text, code text, dead boolean, facts bigint, first_at timestamp with time zone, last_at timestamp with time zone)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS '';

CREATE FUNCTION public.platform_client_fact_open(p_tenant text, p_consumer text, p_timeout_ms integer, p_domains text[], p_streams text[], p_reach bigint[], p_facts text[], p_digests text[], OUT streams text, OUT processed text, OUT buffered text, OUT failures text) RETURNS record
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET enable_sort TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_hashjoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET work_mem TO '32MB'
    AS '';

CREATE FUNCTION public.platform_client_fact_outbox_counts() RETURNS TABLE(tenant_id text, source_domain text, fact_type text, code text, dead boolean, facts bigint, first_at timestamp with time zone, last_at timestamp with time zone)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET enable_sort TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_hashjoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET work_mem TO '32MB'
    AS '';

CREATE FUNCTION public.platform_client_fact_record(p_tenant text, p_consumer text, p_facts text[], p_digests text[], p_skipped boolean[], p_attempts text[], p_cleared json, p_buffered json, p_failures json, p_streams json, p_max_rejections integer, p_limit integer, OUT counted text, OUT successors text) RETURNS record
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET enable_sort TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_hashjoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET work_mem TO '32MB'
    AS '';

CREATE FUNCTION public.platform_client_fact_record_failures(p_tenant text, p_consumer text, p_failures json, p_max_rejections integer) RETURNS text
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET enable_sort TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_hashjoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET work_mem TO '32MB'
    AS '';

CREATE FUNCTION public.platform_client_fact_record_streams(p_tenant text, p_consumer text, p_streams json, p_limit integer) RETURNS text
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET enable_sort TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_hashjoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET work_mem TO '32MB'
    AS '';

CREATE FUNCTION public.platform_client_fact_relay_step(p_tenant text, p_holder text, p_lease_ms integer, p_limit integer, p_max_bytes integer, p_exported text[], p_failed text[], p_codes text[], p_delays_ms integer[]) RETURNS TABLE(fact_id text, digest text, attempts integer, submission text)
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET enable_sort TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_hashjoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET work_mem TO '32MB'
    AS '';

CREATE FUNCTION public.platform_client_fact_repeat(p_tenant text, p_fact text, p_domain text, p_stream text, p_type text, p_content text, p_closing text) RETURNS text
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET enable_sort TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_hashjoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET work_mem TO '32MB'
    AS '';

CREATE FUNCTION public.platform_client_fact_unheld(p_tenant text, p_consumer text, p_facts text[], p_digests text[]) RETURNS text
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET enable_sort TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_hashjoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET work_mem TO '32MB'
    AS '';

CREATE FUNCTION public.platform_fact_advance_dispatch(p_tenant text, p_results json) RETURNS boolean
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET enable_sort TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_hashjoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET work_mem TO '32MB'
    AS '';

CREATE FUNCTION public.platform_fact_after(p_tenant text, p_consumer text, p_domain text, p_stream text, p_version bigint) RETURNS bigint
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET enable_sort TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_hashjoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET work_mem TO '32MB'
    AS '';

CREATE FUNCTION public.platform_fact_amend_registry(p_action text, p_target jsonb, p_actor text, p_reason text) RETURNS integer
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS '';

CREATE FUNCTION public.platform_fact_audit_tenants(p_at timestamp with time zone, p_id uuid, p_limit integer) RETURNS TABLE(tenant_id text, entries bigint)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS '';

CREATE FUNCTION public.platform_fact_claim_dispatch(p_tenant text, p_lease_ms integer, p_page integer, p_limit integer) RETURNS TABLE(consumer_id text, queue text, attempts integer, after bigint, through bigint, lines text)
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET enable_sort TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_hashjoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET work_mem TO '32MB'
    AS '';

CREATE FUNCTION public.platform_fact_due_checkpoints(p_limit integer, p_idle interval, p_idle_limit integer) RETURNS TABLE(tenant_id text, consumer_id text, queue text)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET enable_sort TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_hashjoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET work_mem TO '32MB'
    AS '';

CREATE FUNCTION public.platform_fact_fail(p_code text, p_message text, VARIADIC p_names text[] DEFAULT '{}'::text[]) RETURNS void
    LANGUAGE plpgsql
    AS '';

CREATE FUNCTION public.platform_fact_find(p_part text, p_tenants text[], p_id text) RETURNS TABLE(tenant_id text, source_domain text)
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET enable_sort TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_hashjoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET work_mem TO '32MB'
    AS '';

CREATE FUNCTION public.platform_fact_gauges(OUT outbox_dead_letters bigint, OUT oldest_unexported double precision, OUT oldest_undispatched double precision, OUT inbox_dead_letters bigint, OUT oldest_unapplied double precision, OUT quarantined bigint) RETURNS record
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET enable_sort TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_hashjoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET work_mem TO '32MB'
    AS '';

CREATE PROCEDURE public.platform_fact_grant(IN p_function regproc, IN p_role regrole, IN p_pin_plans boolean DEFAULT true)
    LANGUAGE plpgsql
    AS '';

CREATE FUNCTION public.platform_fact_intake(p_tenant text, p_facts text[], p_digests text[], p_domains text[], p_streams text[], p_types text[], p_previous bigint[], p_versions bigint[], p_submissions text[]) RETURNS text
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET enable_sort TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_hashjoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET work_mem TO '32MB'
    AS '';

CREATE PROCEDURE public.platform_fact_isolate(IN p_table regclass)
    LANGUAGE plpgsql
    AS '';

CREATE FUNCTION public.platform_fact_known_tenants() RETURNS TABLE(tenant_id text)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS '';

CREATE FUNCTION public.platform_fact_lookup(p_tenant text, p_consumer text, p_facts text[], p_max_bytes integer) RETURNS text
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET enable_sort TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_hashjoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET work_mem TO '32MB'
    AS '';

CREATE FUNCTION public.platform_fact_read_streams(p_tenant text, p_consumer text, p_domains text[], p_streams text[], p_versions bigint[], p_limit integer, p_total integer, p_any_type boolean) RETURNS text
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET enable_sort TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_hashjoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET work_mem TO '32MB'
    AS '';

CREATE FUNCTION public.platform_fact_reading(p_tenant text, p_consumer text, OUT source_domain text, OUT sees_all boolean, OUT replay_allowed boolean, OUT start bigint, OUT head bigint, OUT dispatched bigint, OUT confirmed bigint) RETURNS record
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET enable_sort TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_hashjoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET work_mem TO '32MB'
    AS '';

CREATE FUNCTION public.platform_fact_references(p_tenant text, p_consumer text, p_from bigint, p_through bigint) RETURNS text
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET enable_sort TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_hashjoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET work_mem TO '32MB'
    AS '';

CREATE FUNCTION public.platform_fact_register(p_registry jsonb) RETURNS TABLE(tenants integer, fact_types integer, consumers integer, identities integer)
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS '';

CREATE FUNCTION public.platform_fact_register_consumer(p_entry jsonb) RETURNS boolean
    LANGUAGE plpgsql
    AS '';

CREATE FUNCTION public.platform_fact_registry_lock() RETURNS bigint
    LANGUAGE sql IMMUTABLE
    AS '';

CREATE FUNCTION public.platform_fact_schema_version() RETURNS integer
    LANGUAGE sql STABLE
    AS '';

CREATE FUNCTION public.platform_fact_scope_covering(p_consumer text, p_type text, p_revision integer) RETURNS SETOF integer
    LANGUAGE sql STABLE
    AS '';

CREATE FUNCTION public.platform_fact_subscription_counts() RETURNS TABLE(tenant_id text, consumer_id text, paused boolean, unsent bigint, unconfirmed bigint, code text, unsent_since timestamp with time zone, unconfirmed_since timestamp with time zone)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET enable_sort TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_hashjoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET work_mem TO '32MB'
    AS '';

CREATE FUNCTION public.platform_fact_subscriptions() RETURNS TABLE(tenant_id text, consumer_id text, paused boolean, positions bigint)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS '';

CREATE FUNCTION public.platform_fact_tenant_counts() RETURNS TABLE(tenant_id text, registered boolean, facts bigint)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS '';

CREATE FUNCTION public.platform_fact_undispatched_tenants() RETURNS TABLE(tenant_id text)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET enable_sort TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_hashjoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET work_mem TO '32MB'
    AS '';

SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE public.effects (
    n bigint NOT NULL,
    tenant text,
    consumer text,
    stream text,
    version integer
);

ALTER TABLE public.effects ALTER COLUMN n ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.effects_n_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.platform_client_fact_attempt (
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    consumer_id text NOT NULL COLLATE pg_catalog."C",
    attempt_id text NOT NULL COLLATE pg_catalog."C",
    digests text NOT NULL,
    alone boolean NOT NULL,
    started_at timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE ONLY public.platform_client_fact_attempt ALTER COLUMN digests SET STORAGE EXTERNAL;

ALTER TABLE ONLY public.platform_client_fact_attempt FORCE ROW LEVEL SECURITY;

CREATE TABLE public.platform_client_fact_confirmation (
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    consumer_id text NOT NULL COLLATE pg_catalog."C",
    "position" bigint NOT NULL
);

ALTER TABLE ONLY public.platform_client_fact_confirmation FORCE ROW LEVEL SECURITY;

CREATE TABLE public.platform_client_fact_dead_letter (
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    consumer_id text NOT NULL COLLATE pg_catalog."C",
    fact_id text NOT NULL COLLATE pg_catalog."C",
    digest text NOT NULL COLLATE pg_catalog."C",
    source_domain text COLLATE pg_catalog."C",
    stream_id text COLLATE pg_catalog."C",
    fact_type text COLLATE pg_catalog."C",
    version bigint,
    kind text NOT NULL,
    attempts integer NOT NULL,
    rejections integer NOT NULL,
    last_error_code text NOT NULL,
    last_error text,
    skip boolean DEFAULT false NOT NULL,
    first_failed_at timestamp with time zone DEFAULT now() NOT NULL,
    last_failed_at timestamp with time zone DEFAULT now() NOT NULL,
    next_attempt_at timestamp with time zone NOT NULL,
    dead_lettered_at timestamp with time zone,
    CONSTRAINT platform_client_fact_dead_letter_kind_check CHECK ((kind = ANY (ARRAY['rejection'::text, 'fault'::text])))
);

ALTER TABLE ONLY public.platform_client_fact_dead_letter FORCE ROW LEVEL SECURITY;

CREATE TABLE public.platform_client_fact_gap (
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    consumer_id text NOT NULL COLLATE pg_catalog."C",
    fact_id text NOT NULL COLLATE pg_catalog."C",
    digest text NOT NULL COLLATE pg_catalog."C",
    source_domain text NOT NULL COLLATE pg_catalog."C",
    stream_id text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    after_version bigint NOT NULL,
    buffered_at timestamp with time zone DEFAULT now() NOT NULL
);

ALTER TABLE ONLY public.platform_client_fact_gap FORCE ROW LEVEL SECURITY;

CREATE TABLE public.platform_client_fact_outbox (
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    fact_id text NOT NULL COLLATE pg_catalog."C",
    source_domain text NOT NULL COLLATE pg_catalog."C",
    stream_id text NOT NULL COLLATE pg_catalog."C",
    fact_type text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    previous_version bigint NOT NULL,
    digest text NOT NULL COLLATE pg_catalog."C",
    submission text,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    exported_at timestamp with time zone,
    attempts integer DEFAULT 0 NOT NULL,
    next_attempt_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    last_error_code text,
    dead_lettered_at timestamp with time zone
);
ALTER TABLE ONLY public.platform_client_fact_outbox ALTER COLUMN submission SET COMPRESSION lz4;

ALTER TABLE ONLY public.platform_client_fact_outbox FORCE ROW LEVEL SECURITY;

CREATE TABLE public.platform_client_fact_processed (
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    consumer_id text NOT NULL COLLATE pg_catalog."C",
    fact_id text NOT NULL COLLATE pg_catalog."C",
    digest text NOT NULL COLLATE pg_catalog."C",
    skipped boolean DEFAULT false NOT NULL,
    processed_at timestamp with time zone DEFAULT now() NOT NULL
);

ALTER TABLE ONLY public.platform_client_fact_processed FORCE ROW LEVEL SECURITY;

CREATE TABLE public.platform_client_fact_relay (
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    holder text NOT NULL,
    leased_until timestamp with time zone NOT NULL
);

ALTER TABLE ONLY public.platform_client_fact_relay FORCE ROW LEVEL SECURITY;

CREATE TABLE public.platform_client_fact_stream (
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    source_domain text NOT NULL COLLATE pg_catalog."C",
    stream_id text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL
)
WITH (fillfactor='70');

ALTER TABLE ONLY public.platform_client_fact_stream FORCE ROW LEVEL SECURITY;

CREATE TABLE public.platform_client_fact_watermark (
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    consumer_id text NOT NULL COLLATE pg_catalog."C",
    source_domain text NOT NULL COLLATE pg_catalog."C",
    stream_id text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    opened_at_version bigint DEFAULT 0 NOT NULL,
    highest_version bigint NOT NULL,
    blocked_since timestamp with time zone,
    repair_at timestamp with time zone
)
WITH (fillfactor='50');

ALTER TABLE ONLY public.platform_client_fact_watermark FORCE ROW LEVEL SECURITY;

CREATE TABLE public.platform_fact (
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    fact_id text NOT NULL COLLATE pg_catalog."C",
    "position" bigint NOT NULL,
    version bigint NOT NULL,
    previous_version bigint NOT NULL,
    received_at timestamp with time zone DEFAULT now() NOT NULL,
    revision integer NOT NULL,
    source_domain text NOT NULL COLLATE pg_catalog."C",
    stream_id text NOT NULL COLLATE pg_catalog."C",
    fact_type text NOT NULL COLLATE pg_catalog."C",
    digest text NOT NULL COLLATE pg_catalog."C",
    submission text
);
ALTER TABLE ONLY public.platform_fact ALTER COLUMN submission SET COMPRESSION lz4;

ALTER TABLE ONLY public.platform_fact FORCE ROW LEVEL SECURITY;

CREATE TABLE public.platform_fact_audit (
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    actor text NOT NULL,
    reason text NOT NULL,
    action text NOT NULL,
    target jsonb NOT NULL,
    affected integer NOT NULL
);

ALTER TABLE ONLY public.platform_fact_audit FORCE ROW LEVEL SECURITY;

CREATE TABLE public.platform_fact_consumer (
    consumer_id text NOT NULL COLLATE pg_catalog."C",
    source_domain text NOT NULL COLLATE pg_catalog."C",
    queue text,
    replay_allowed boolean NOT NULL,
    active boolean DEFAULT true NOT NULL,
    registered_at timestamp with time zone DEFAULT now() NOT NULL
);

CREATE TABLE public.platform_fact_identity (
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    role text NOT NULL COLLATE pg_catalog."C",
    app_id text NOT NULL COLLATE pg_catalog."C",
    subject text NOT NULL COLLATE pg_catalog."C",
    consumer_id text COLLATE pg_catalog."C",
    source_domains text[] DEFAULT '{}'::text[] NOT NULL COLLATE pg_catalog."C",
    erase_allowed boolean DEFAULT false NOT NULL,
    CONSTRAINT platform_fact_identity_role_check CHECK ((role = ANY (ARRAY['reader'::text, 'producer'::text])))
);

ALTER TABLE ONLY public.platform_fact_identity FORCE ROW LEVEL SECURITY;

CREATE TABLE public.platform_fact_log (
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    "position" bigint NOT NULL
)
WITH (fillfactor='50');

ALTER TABLE ONLY public.platform_fact_log FORCE ROW LEVEL SECURITY;

CREATE TABLE public.platform_fact_migration (
    version bigint NOT NULL,
    name text,
    md5 text,
    run_at timestamp with time zone
);

CREATE TABLE public.platform_fact_quarantine (
    id bigint NOT NULL,
    message_id text NOT NULL,
    reason text NOT NULL,
    body text NOT NULL,
    received_at timestamp with time zone DEFAULT now() NOT NULL
);

ALTER TABLE ONLY public.platform_fact_quarantine FORCE ROW LEVEL SECURITY;

ALTER TABLE public.platform_fact_quarantine ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.platform_fact_quarantine_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.platform_fact_registry (
    only_row boolean DEFAULT true NOT NULL,
    revision integer NOT NULL,
    CONSTRAINT platform_fact_registry_only_row_check CHECK (only_row)
);

CREATE TABLE public.platform_fact_scope (
    consumer_id text NOT NULL COLLATE pg_catalog."C",
    from_revision integer NOT NULL,
    until_revision integer,
    fact_types text[] COLLATE pg_catalog."C"
);

CREATE TABLE public.platform_fact_subscription (
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    consumer_id text NOT NULL COLLATE pg_catalog."C",
    start bigint NOT NULL,
    head bigint NOT NULL,
    dispatched bigint NOT NULL,
    confirmed bigint NOT NULL,
    confirmed_at timestamp with time zone DEFAULT now() NOT NULL,
    paused boolean DEFAULT false NOT NULL,
    next_dispatch_at timestamp with time zone DEFAULT now() NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    last_error_code text
);

ALTER TABLE ONLY public.platform_fact_subscription FORCE ROW LEVEL SECURITY;

CREATE TABLE public.platform_fact_tenant (
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    registered_at timestamp with time zone DEFAULT now() NOT NULL
);

ALTER TABLE ONLY public.platform_fact_tenant FORCE ROW LEVEL SECURITY;

CREATE TABLE public.platform_fact_type (
    source_domain text NOT NULL COLLATE pg_catalog."C",
    fact_type text NOT NULL COLLATE pg_catalog."C"
);

INSERT INTO public.effects OVERRIDING SYSTEM VALUE VALUES
	(1, 'acme', 'balances', 'applied', 1),
	(2, 'acme', 'balances', 'applied', 2),
	(3, 'acme', 'balances', 'applied', 3),
	(4, 'acme', 'balances', 'erased', 1),
	(5, 'acme', 'balances', 'erased', 2),
	(6, 'acme', 'balances', 'skipped-and-swept', 2),
	(7, 'acme', 'balances', 'parked', 1),
	(8, 'globex', 'balances', 'paused', 1);

INSERT INTO public.platform_client_fact_attempt VALUES
	('acme', 'balances', '1bc33e12-7c59-4e66-a54b-14c6af4625df:16', '4f9b1a198784b744def88e40', false, '2027-01-04 12:55:15.266102+00');

INSERT INTO public.platform_client_fact_confirmation VALUES
	('acme', 'balances', 7);

INSERT INTO public.platform_client_fact_dead_letter VALUES
	('acme', 'balances', '01a2e0c4-abb9-702f-a6f5-046efd96da45', '98c347b555d39a41239d776f58548aca1a0acd2fb56ff81cb92503f2ea657124', 'billing', 'skipped', 'credited', 1, 'rejection', 3, 0, 'BAD_AMOUNT', 'FactRejected: The amount is negative.', true, '2027-01-04 12:55:15.134507+00', '2027-01-04 12:55:15.14135+00', '2027-01-04 12:55:15.146523+00', NULL),
	('acme', 'balances', '01a2e0c4-abcb-76a2-b922-83bff2d01dac', '129cb4b2d2d67f1948351ff4ba5a0faf2744adadce5c9a1194cfed7455385eac', 'billing', 'dead', 'credited', 1, 'rejection', 3, 3, 'BAD_AMOUNT', 'FactRejected: The amount is negative.', false, '2027-01-04 12:55:15.152892+00', '2027-01-04 12:55:15.159038+00', '2027-01-04 12:55:15.160741+00', '2027-01-04 12:55:15.159038+00'),
	('acme', 'balances', '01a2e0c4-abd9-74ac-ac34-94aac089e163', '52a90c538ee472466e7d8a0a7c156b9eabbacd7f5db8ea655bd33c620ba9a5d0', 'billing', 'parked', 'credited', 2, 'fault', 1, 0, 'APPLY_FAILED', 'Error: The handler has a fault.', false, '2027-01-04 12:55:15.167513+00', '2027-01-04 12:55:15.167513+00', '2027-01-04 13:05:15.169292+00', NULL);

INSERT INTO public.platform_client_fact_gap VALUES
	('acme', 'balances', '01a2e0c4-abb9-702f-a6f5-08956cff59ca', '3134b9ae184b938f194e579c9668f08021129c65037acbcfad3306a7646cc1c7', 'billing', 'skipped', 2, 1, '2027-01-04 12:55:15.134507+00'),
	('acme', 'balances', '01a2e0c4-abcc-74c3-aab9-87d452aa9238', 'a22c60f918b2eabc70481312a9133573bc2865f83edc6e615d0db248c1d21692', 'billing', 'dead', 2, 1, '2027-01-04 12:55:15.152892+00'),
	('acme', 'balances', '01a2e0c4-abd9-74ac-ac34-9876bfc4e72e', '0052e2607cdb9f323438221ae4e35ef7ca04558394ec780d65143488d8a31a88', 'billing', 'parked', 3, 2, '2027-01-04 12:55:15.167513+00'),
	('acme', 'balances', '01a2e0c4-abe2-75fe-be0f-275158061748', 'defde77679966d6572eb696a8687fe8dabe3a027513147601fc0dd699ffd7b37', 'billing', 'buffered', 2, 1, '2027-01-04 12:55:15.176988+00'),
	('acme', 'balances', '01a2e0c4-abe2-75fe-be0f-2ac70d10c2bf', 'f787478e6236c1622fa8874f79ffbe8ab3baa6fe51e4e8dfd29da6ab6b91aa14', 'billing', 'buffered', 3, 2, '2027-01-04 12:55:15.176988+00');

INSERT INTO public.platform_client_fact_outbox VALUES
	('acme', '01a2e0c4-ab4e-702c-b8f7-ea5a3aa5353b', 'billing', 'applied', 'credited', 1, 0, '8d1261c75f22acbc507ffd3eed4064262ec1651c979ddab0d727c26b19cb64fc', '{"factId":"01a2e0c4-ab4e-702c-b8f7-ea5a3aa5353b","factType":"credited","occurredAt":"2027-01-04T12:55:15.023Z","payload":{"cents":500},"previousVersion":0,"sourceDomain":"billing","streamId":"applied","tenantId":"acme","version":1}', '2027-01-04 12:55:15.0249+00', '2027-01-04 12:55:15.034272+00', 0, '2027-01-04 12:55:15.026184+00', NULL, NULL),
	('acme', '01a2e0c4-ab50-7500-ae0a-d67398c96c9e', 'billing', 'applied', 'credited', 2, 1, '87a3d65e1d373c0cabd24f5ac923e465e16dabc7ed6a47830037f28a1df2ad61', '{"factId":"01a2e0c4-ab50-7500-ae0a-d67398c96c9e","factType":"credited","occurredAt":"2027-01-04T12:55:15.024Z","payload":{"note":"Grüße, 世界, it''s \\ \n"},"previousVersion":1,"sourceDomain":"billing","streamId":"applied","tenantId":"acme","version":2}', '2027-01-04 12:55:15.0249+00', '2027-01-04 12:55:15.034272+00', 0, '2027-01-04 12:55:15.026532+00', NULL, NULL),
	('acme', '01a2e0c4-ab50-7500-ae0a-dba73527bf62', 'billing', 'applied', 'credited', 3, 2, '57e9ea21f70d50bc8c348988ef3f97b96bb8493306a5b01a023862f0ef710709', '{"factId":"01a2e0c4-ab50-7500-ae0a-dba73527bf62","factType":"credited","occurredAt":"2027-01-04T12:55:15.024Z","payload":{"cents":500},"previousVersion":2,"sourceDomain":"billing","streamId":"applied","tenantId":"acme","version":3}', '2027-01-04 12:55:15.0249+00', '2027-01-04 12:55:15.034272+00', 0, '2027-01-04 12:55:15.026612+00', NULL, NULL),
	('acme', '01a2e0c4-ab66-7300-8f99-696482a485af', 'billing', 'erased', 'credited', 1, 0, '73dadba4289c261287fe9d4732dcddcc2dff7e05d78b9df6b68e4646ea837820', NULL, '2027-01-04 12:55:15.047258+00', '2027-01-04 12:55:15.050109+00', 0, '2027-01-04 12:55:15.047475+00', NULL, NULL),
	('acme', '01a2e0c4-ab66-7300-8f99-6edcc611fc85', 'billing', 'erased', 'credited', 2, 1, '6aa82b6209c38569d7f799253f7b0cc7bdff66e4d5809964b0b344c3808bbe3f', NULL, '2027-01-04 12:55:15.047258+00', '2027-01-04 12:55:15.050109+00', 0, '2027-01-04 12:55:15.047566+00', NULL, NULL),
	('acme', '01a2e0c4-ab80-75b3-be58-3469a728f79b', 'billing', 'skipped-and-swept', 'credited', 1, 0, '998c96350d2f5748e90948e77f425d753ee6cd99c0b3c8765d32de0923c59b25', '{"factId":"01a2e0c4-ab80-75b3-be58-3469a728f79b","factType":"credited","occurredAt":"2027-01-04T12:55:15.072Z","payload":{"reject":true},"previousVersion":0,"sourceDomain":"billing","streamId":"skipped-and-swept","tenantId":"acme","version":1}', '2027-01-04 12:55:15.072875+00', '2027-01-04 12:55:15.076545+00', 0, '2027-01-04 12:55:15.073232+00', NULL, NULL),
	('acme', '01a2e0c4-ab80-75b3-be58-390da64ea797', 'billing', 'skipped-and-swept', 'credited', 2, 1, 'dab017cff6bd18988595fc5ff4654e92abfc1a2a0c3eeee7582fb1ba2d8e12bd', '{"factId":"01a2e0c4-ab80-75b3-be58-390da64ea797","factType":"credited","occurredAt":"2027-01-04T12:55:15.072Z","payload":{"cents":500},"previousVersion":1,"sourceDomain":"billing","streamId":"skipped-and-swept","tenantId":"acme","version":2}', '2027-01-04 12:55:15.072875+00', '2027-01-04 12:55:15.076545+00', 0, '2027-01-04 12:55:15.073275+00', NULL, NULL),
	('acme', '01a2e0c4-abb9-702f-a6f5-046efd96da45', 'billing', 'skipped', 'credited', 1, 0, '98c347b555d39a41239d776f58548aca1a0acd2fb56ff81cb92503f2ea657124', '{"factId":"01a2e0c4-abb9-702f-a6f5-046efd96da45","factType":"credited","occurredAt":"2027-01-04T12:55:15.129Z","payload":{"reject":true},"previousVersion":0,"sourceDomain":"billing","streamId":"skipped","tenantId":"acme","version":1}', '2027-01-04 12:55:15.129776+00', '2027-01-04 12:55:15.132581+00', 0, '2027-01-04 12:55:15.130046+00', NULL, NULL),
	('acme', '01a2e0c4-abb9-702f-a6f5-08956cff59ca', 'billing', 'skipped', 'credited', 2, 1, '3134b9ae184b938f194e579c9668f08021129c65037acbcfad3306a7646cc1c7', '{"factId":"01a2e0c4-abb9-702f-a6f5-08956cff59ca","factType":"credited","occurredAt":"2027-01-04T12:55:15.129Z","payload":{"cents":500},"previousVersion":1,"sourceDomain":"billing","streamId":"skipped","tenantId":"acme","version":2}', '2027-01-04 12:55:15.129776+00', '2027-01-04 12:55:15.132581+00', 0, '2027-01-04 12:55:15.13009+00', NULL, NULL),
	('acme', '01a2e0c4-abcb-76a2-b922-83bff2d01dac', 'billing', 'dead', 'credited', 1, 0, '129cb4b2d2d67f1948351ff4ba5a0faf2744adadce5c9a1194cfed7455385eac', '{"factId":"01a2e0c4-abcb-76a2-b922-83bff2d01dac","factType":"credited","occurredAt":"2027-01-04T12:55:15.148Z","payload":{"reject":true},"previousVersion":0,"sourceDomain":"billing","streamId":"dead","tenantId":"acme","version":1}', '2027-01-04 12:55:15.148533+00', '2027-01-04 12:55:15.151046+00', 0, '2027-01-04 12:55:15.148735+00', NULL, NULL),
	('acme', '01a2e0c4-abcc-74c3-aab9-87d452aa9238', 'billing', 'dead', 'credited', 2, 1, 'a22c60f918b2eabc70481312a9133573bc2865f83edc6e615d0db248c1d21692', '{"factId":"01a2e0c4-abcc-74c3-aab9-87d452aa9238","factType":"credited","occurredAt":"2027-01-04T12:55:15.148Z","payload":{"cents":500},"previousVersion":1,"sourceDomain":"billing","streamId":"dead","tenantId":"acme","version":2}', '2027-01-04 12:55:15.148533+00', '2027-01-04 12:55:15.151046+00', 0, '2027-01-04 12:55:15.148773+00', NULL, NULL),
	('acme', '01a2e0c4-abd9-74ac-ac34-930a7cb95566', 'billing', 'parked', 'credited', 1, 0, '5d8bb8781685cce78c6e9f7e7d9584aa177cdb034eca0a084666142e088028d7', '{"factId":"01a2e0c4-abd9-74ac-ac34-930a7cb95566","factType":"credited","occurredAt":"2027-01-04T12:55:15.161Z","payload":{"cents":500},"previousVersion":0,"sourceDomain":"billing","streamId":"parked","tenantId":"acme","version":1}', '2027-01-04 12:55:15.162285+00', '2027-01-04 12:55:15.165446+00', 0, '2027-01-04 12:55:15.16253+00', NULL, NULL),
	('acme', '01a2e0c4-abd9-74ac-ac34-94aac089e163', 'billing', 'parked', 'credited', 2, 1, '52a90c538ee472466e7d8a0a7c156b9eabbacd7f5db8ea655bd33c620ba9a5d0', '{"factId":"01a2e0c4-abd9-74ac-ac34-94aac089e163","factType":"credited","occurredAt":"2027-01-04T12:55:15.161Z","payload":{"fail":true},"previousVersion":1,"sourceDomain":"billing","streamId":"parked","tenantId":"acme","version":2}', '2027-01-04 12:55:15.162285+00', '2027-01-04 12:55:15.165446+00', 0, '2027-01-04 12:55:15.162616+00', NULL, NULL),
	('acme', '01a2e0c4-abd9-74ac-ac34-9876bfc4e72e', 'billing', 'parked', 'credited', 3, 2, '0052e2607cdb9f323438221ae4e35ef7ca04558394ec780d65143488d8a31a88', '{"factId":"01a2e0c4-abd9-74ac-ac34-9876bfc4e72e","factType":"credited","occurredAt":"2027-01-04T12:55:15.162Z","payload":{"cents":500},"previousVersion":2,"sourceDomain":"billing","streamId":"parked","tenantId":"acme","version":3}', '2027-01-04 12:55:15.162285+00', '2027-01-04 12:55:15.165446+00', 0, '2027-01-04 12:55:15.162634+00', NULL, NULL),
	('acme', '01a2e0c4-abe2-75fe-be0f-2220c637e54a', 'billing', 'buffered', 'credited', 1, 0, '33fdaa88650182d4a5fbd75935d4c752d6ebe94ad83ab7e50d7c775582537411', '{"factId":"01a2e0c4-abe2-75fe-be0f-2220c637e54a","factType":"credited","occurredAt":"2027-01-04T12:55:15.170Z","payload":{"cents":500},"previousVersion":0,"sourceDomain":"billing","streamId":"buffered","tenantId":"acme","version":1}', '2027-01-04 12:55:15.170667+00', '2027-01-04 12:55:15.174281+00', 0, '2027-01-04 12:55:15.170884+00', NULL, NULL),
	('acme', '01a2e0c4-abe2-75fe-be0f-275158061748', 'billing', 'buffered', 'credited', 2, 1, 'defde77679966d6572eb696a8687fe8dabe3a027513147601fc0dd699ffd7b37', '{"factId":"01a2e0c4-abe2-75fe-be0f-275158061748","factType":"credited","occurredAt":"2027-01-04T12:55:15.170Z","payload":{"cents":500},"previousVersion":1,"sourceDomain":"billing","streamId":"buffered","tenantId":"acme","version":2}', '2027-01-04 12:55:15.170667+00', '2027-01-04 12:55:15.174281+00', 0, '2027-01-04 12:55:15.170925+00', NULL, NULL),
	('acme', '01a2e0c4-abe2-75fe-be0f-2ac70d10c2bf', 'billing', 'buffered', 'credited', 3, 2, 'f787478e6236c1622fa8874f79ffbe8ab3baa6fe51e4e8dfd29da6ab6b91aa14', '{"factId":"01a2e0c4-abe2-75fe-be0f-2ac70d10c2bf","factType":"credited","occurredAt":"2027-01-04T12:55:15.170Z","payload":{"cents":500},"previousVersion":2,"sourceDomain":"billing","streamId":"buffered","tenantId":"acme","version":3}', '2027-01-04 12:55:15.170667+00', '2027-01-04 12:55:15.174281+00', 0, '2027-01-04 12:55:15.171355+00', NULL, NULL),
	('acme', '01a2e0c4-abea-76ff-b202-195c3d90e4a0', 'billing', 'erased-unseen', 'credited', 1, 0, '6ea5e58c4dc4bf12ffac4ca7c28889e60c0db785c57031c5f60cac20a3d63057', NULL, '2027-01-04 12:55:15.178962+00', '2027-01-04 12:55:15.181639+00', 0, '2027-01-04 12:55:15.179136+00', NULL, NULL),
	('acme', '01a2e0c4-abea-76ff-b202-1dda2bacb15c', 'billing', 'erased-unseen', 'credited', 2, 1, 'da9c72f0965dacf090df8252904d35e21b646cefd1abb3f42c411aba0a070890', NULL, '2027-01-04 12:55:15.178962+00', '2027-01-04 12:55:15.181639+00', 0, '2027-01-04 12:55:15.179172+00', NULL, NULL),
	('acme', '01a2e0c4-abf7-70a2-8121-3b6121f4505f', 'billing', 'erased-unseen', 'credited', 3, 2, '06c66e989bcfb8d9abdd03564a5dd8e08caa79e61ed9b5af0b81a86afc0092d1', '{"factId":"01a2e0c4-abf7-70a2-8121-3b6121f4505f","factType":"credited","occurredAt":"2027-01-04T12:55:15.191Z","payload":{"cents":500},"previousVersion":2,"sourceDomain":"billing","streamId":"erased-unseen","tenantId":"acme","version":3}', '2027-01-04 12:55:15.191739+00', '2027-01-04 12:55:15.194136+00', 0, '2027-01-04 12:55:15.191918+00', NULL, NULL),
	('acme', '01a2e0c4-abfa-752c-a619-42853b51dfae', 'billing', 'voided', 'credited', 2, 1, '62dd185b77a6e6e17a10f984b2c18f5a07ad3d698413352e493a70b820fc935c', '{"factId":"01a2e0c4-abfa-752c-a619-42853b51dfae","factType":"credited","occurredAt":"2027-01-04T12:55:15.194Z","payload":{"cents":500},"previousVersion":1,"sourceDomain":"billing","streamId":"voided","tenantId":"acme","version":2}', '2027-01-04 12:55:15.194913+00', '2027-01-04 12:55:15.197545+00', 0, '2027-01-04 12:55:15.195102+00', NULL, NULL),
	('acme', '01a2e0c4-abfa-752c-a619-3d26b5dc57e8', 'billing', 'voided', 'mistaken', 1, 0, 'e93832d280e5a91083a3defaf14ae00e3c121946f4c4dbf51d71fa046164aaaa', NULL, '2027-01-04 12:55:15.194913+00', '2027-01-04 12:55:15.20526+00', 1, '2027-01-04 12:55:15.197909+00', NULL, NULL),
	('acme', '01a2e0c4-ac07-74c7-aed3-cb219a64a5e6', 'billing', 'rejected', 'credited', 2, 1, 'bcff2ee6f5c13e918a5ae53b7abb5b196cfacfcb33f828b73f30ecc857ba4038', '{"factId":"01a2e0c4-ac07-74c7-aed3-cb219a64a5e6","factType":"credited","occurredAt":"2027-01-04T12:55:15.207Z","payload":{"cents":500},"previousVersion":1,"sourceDomain":"billing","streamId":"rejected","tenantId":"acme","version":2}', '2027-01-04 12:55:15.208082+00', '2027-01-04 12:55:15.211017+00', 0, '2027-01-04 12:55:15.208366+00', NULL, NULL),
	('acme', 'order-1042-paid', 'billing', 'rejected', 'paid', 1, 0, '06b86a70f9b85174b41d9f783aae69b76547127bf94c885e3f716801496cd2b0', '{"factId":"order-1042-paid","factType":"paid","occurredAt":"2027-01-04T12:55:15.207Z","payload":{"cents":500},"previousVersion":0,"sourceDomain":"billing","streamId":"rejected","tenantId":"acme","version":1}', '2027-01-04 12:55:15.208082+00', NULL, 1, '2027-01-04 12:55:15.211263+00', 'FACT_TYPE_NOT_REGISTERED', '2027-01-04 12:55:15.211017+00'),
	('acme', '01a2e0c4-ac0f-718f-a904-78b0ff98755f', 'shipping', 'scoped', 'packed', 1, 0, '8e0bcd119fb286af4054c81fb474772ad0ab6f23212a46a8665592d7a9c26946', '{"factId":"01a2e0c4-ac0f-718f-a904-78b0ff98755f","factType":"packed","occurredAt":"2027-01-04T12:55:15.215Z","payload":{"cents":500},"previousVersion":0,"sourceDomain":"shipping","streamId":"scoped","tenantId":"acme","version":1}', '2027-01-04 12:55:15.215893+00', '2027-01-04 12:55:15.219325+00', 0, '2027-01-04 12:55:15.216201+00', NULL, NULL),
	('acme', '01a2e0c4-ac0f-718f-a904-7d0279adf08d', 'shipping', 'scoped', 'sent', 2, 1, '3427df607aae88fa2d82d844e7cb9f01d38a14ff5e2986445364c8ad29cef371', '{"factId":"01a2e0c4-ac0f-718f-a904-7d0279adf08d","factType":"sent","occurredAt":"2027-01-04T12:55:15.215Z","payload":{"cents":500},"previousVersion":1,"sourceDomain":"shipping","streamId":"scoped","tenantId":"acme","version":2}', '2027-01-04 12:55:15.215893+00', '2027-01-04 12:55:15.219325+00', 0, '2027-01-04 12:55:15.216245+00', NULL, NULL),
	('acme', '01a2e0c4-ac17-768c-9e9a-b281d710bacf', 'shipping', 'scoped', 'packed', 3, 2, 'fbd64e5fcd32317530d5582c935c0c40a7c52f6ce9c10d8fb5bfb8cb760e53d1', '{"factId":"01a2e0c4-ac17-768c-9e9a-b281d710bacf","factType":"packed","occurredAt":"2027-01-04T12:55:15.223Z","payload":{"cents":500},"previousVersion":2,"sourceDomain":"shipping","streamId":"scoped","tenantId":"acme","version":3}', '2027-01-04 12:55:15.223991+00', '2027-01-04 12:55:15.227057+00', 0, '2027-01-04 12:55:15.224212+00', NULL, NULL),
	('acme', '01a2e0c4-ac17-768c-9e9a-b786f4811196', 'shipping', 'scoped', 'sent', 4, 3, '8a3bb903cfdb56972d700e5042d7f8bb71c6bfa25e83fb7618df02a4a19112bb', '{"factId":"01a2e0c4-ac17-768c-9e9a-b786f4811196","factType":"sent","occurredAt":"2027-01-04T12:55:15.223Z","payload":{"cents":500},"previousVersion":3,"sourceDomain":"shipping","streamId":"scoped","tenantId":"acme","version":4}', '2027-01-04 12:55:15.223991+00', '2027-01-04 12:55:15.227057+00', 0, '2027-01-04 12:55:15.224255+00', NULL, NULL),
	('acme', '01a2e0c4-ac1b-7770-9d60-c7b43ef87955', 'billing', 'attempted', 'credited', 1, 0, '4f9b1a1987845c499a446b8a2bea6cfa77f0ef02fde1bfe96e11a66b65bb6995', '{"factId":"01a2e0c4-ac1b-7770-9d60-c7b43ef87955","factType":"credited","occurredAt":"2027-01-04T12:55:15.227Z","payload":{"cents":500},"previousVersion":0,"sourceDomain":"billing","streamId":"attempted","tenantId":"acme","version":1}', '2027-01-04 12:55:15.227823+00', '2027-01-04 12:55:15.23077+00', 0, '2027-01-04 12:55:15.228017+00', NULL, NULL),
	('acme', '01a2e0c4-ac1b-7770-9d60-c8109c078ece', 'billing', 'attempted', 'credited', 2, 1, 'b744def88e404428007cf88e18aa2b3278af6f4dc19ec9b90b57289c4b23ca66', '{"factId":"01a2e0c4-ac1b-7770-9d60-c8109c078ece","factType":"credited","occurredAt":"2027-01-04T12:55:15.227Z","payload":{"cents":500},"previousVersion":1,"sourceDomain":"billing","streamId":"attempted","tenantId":"acme","version":2}', '2027-01-04 12:55:15.227823+00', '2027-01-04 12:55:15.23077+00', 0, '2027-01-04 12:55:15.228053+00', NULL, NULL),
	('acme', '01a2e0c4-ac1f-74c3-9d15-0787053963ec', 'billing', 'queued', 'credited', 1, 0, '9197462a014b1c66ab2ef53637155bd6ccd67c32977d857bc85cc19bbc3daaf1', '{"factId":"01a2e0c4-ac1f-74c3-9d15-0787053963ec","factType":"credited","occurredAt":"2027-01-04T12:55:15.231Z","payload":{"cents":500},"previousVersion":0,"sourceDomain":"billing","streamId":"queued","tenantId":"acme","version":1}', '2027-01-04 12:55:15.232205+00', '2027-01-04 12:55:15.235865+00', 0, '2027-01-04 12:55:15.232401+00', NULL, NULL),
	('acme', '01a2e0c4-ac1f-74c3-9d15-08fea8703a54', 'billing', 'queued', 'credited', 2, 1, '4126d9097d5e17897fb45cee9dbb18b152882304d3c7aaf800320b018a59aced', '{"factId":"01a2e0c4-ac1f-74c3-9d15-08fea8703a54","factType":"credited","occurredAt":"2027-01-04T12:55:15.231Z","payload":{"cents":500},"previousVersion":1,"sourceDomain":"billing","streamId":"queued","tenantId":"acme","version":2}', '2027-01-04 12:55:15.232205+00', '2027-01-04 12:55:15.235865+00', 0, '2027-01-04 12:55:15.232439+00', NULL, NULL),
	('acme', '01a2e0c4-ac1f-74c3-9d15-0de8a941ad7f', 'billing', 'queued', 'credited', 3, 2, '8b74afbbba3c3dca29f100bf0a9cd6bc9d1aa4c2bb01c7aadee87c731ececc9f', '{"factId":"01a2e0c4-ac1f-74c3-9d15-0de8a941ad7f","factType":"credited","occurredAt":"2027-01-04T12:55:15.231Z","payload":{"cents":500},"previousVersion":2,"sourceDomain":"billing","streamId":"queued","tenantId":"acme","version":3}', '2027-01-04 12:55:15.232205+00', '2027-01-04 12:55:15.235865+00', 0, '2027-01-04 12:55:15.232456+00', NULL, NULL),
	('acme', '01a2e0c4-ac27-71de-af74-251a636952f3', 'billing', 'undispatched', 'credited', 1, 0, '0112242a1053f74999c67312140c98ce5373f13965684ac583bf51a6c5d2f9d2', '{"factId":"01a2e0c4-ac27-71de-af74-251a636952f3","factType":"credited","occurredAt":"2027-01-04T12:55:15.239Z","payload":{"cents":500},"previousVersion":0,"sourceDomain":"billing","streamId":"undispatched","tenantId":"acme","version":1}', '2027-01-04 12:55:15.239398+00', '2027-01-04 12:55:15.242138+00', 0, '2027-01-04 12:55:15.239626+00', NULL, NULL),
	('acme', '01a2e0c4-ac27-71de-af74-2887f1f7e821', 'billing', 'undispatched', 'credited', 2, 1, 'ab3e482cdd1d61152b74b2ccf3c1f66babd6d865f5f38ac2c556b75b4f079e10', '{"factId":"01a2e0c4-ac27-71de-af74-2887f1f7e821","factType":"credited","occurredAt":"2027-01-04T12:55:15.239Z","payload":{"cents":500},"previousVersion":1,"sourceDomain":"billing","streamId":"undispatched","tenantId":"acme","version":2}', '2027-01-04 12:55:15.239398+00', '2027-01-04 12:55:15.242138+00', 0, '2027-01-04 12:55:15.23967+00', NULL, NULL),
	('acme', '01a2e0c4-ac2a-7140-ba6c-b827eaf2ec94', 'billing', 'deferred', 'credited', 1, 0, '52d142f9d02f6403a68185cd4027603e288207483918ac7e88a76e77f52d4700', '{"factId":"01a2e0c4-ac2a-7140-ba6c-b827eaf2ec94","factType":"credited","occurredAt":"2027-01-04T12:55:15.242Z","payload":{"cents":500},"previousVersion":0,"sourceDomain":"billing","streamId":"deferred","tenantId":"acme","version":1}', '2027-01-04 12:55:15.24288+00', NULL, 1, '2027-01-04 12:55:15.879634+00', 'PUBLISH_FAILED', NULL),
	('acme', '01a2e0c4-ac2a-7140-ba6c-be2341084dda', 'billing', 'deferred', 'credited', 2, 1, '1fad07b5f3c6c83d3543b26e90ff55b4b0b5256063416c7f410ab22ddf4f647d', '{"factId":"01a2e0c4-ac2a-7140-ba6c-be2341084dda","factType":"credited","occurredAt":"2027-01-04T12:55:15.242Z","payload":{"cents":500},"previousVersion":1,"sourceDomain":"billing","streamId":"deferred","tenantId":"acme","version":2}', '2027-01-04 12:55:15.24288+00', NULL, 1, '2027-01-04 12:55:16.052655+00', 'PUBLISH_FAILED', NULL),
	('acme', '01a2e0c4-ac2d-7566-bdd8-2d42e596c4f0', 'billing', 'unexported', 'credited', 1, 0, '72a900b340d1afa4865bc4e568f794a504039dbf8c27dd35a489a30120c642ca', '{"factId":"01a2e0c4-ac2d-7566-bdd8-2d42e596c4f0","factType":"credited","occurredAt":"2027-01-04T12:55:15.245Z","payload":{"cents":500},"previousVersion":0,"sourceDomain":"billing","streamId":"unexported","tenantId":"acme","version":1}', '2027-01-04 12:55:15.245351+00', NULL, 0, '2027-01-04 12:55:15.245495+00', NULL, NULL),
	('acme', '01a2e0c4-ac2d-7566-bdd8-320de07a2927', 'billing', 'unexported', 'credited', 2, 1, '9e90a1526c304f7f4788ff7cd6412ab494b057ab6947154190f54d894a0b2988', '{"factId":"01a2e0c4-ac2d-7566-bdd8-320de07a2927","factType":"credited","occurredAt":"2027-01-04T12:55:15.245Z","payload":{"cents":500},"previousVersion":1,"sourceDomain":"billing","streamId":"unexported","tenantId":"acme","version":2}', '2027-01-04 12:55:15.245351+00', NULL, 0, '2027-01-04 12:55:15.245524+00', NULL, NULL),
	('globex', '01a2e0c4-ac2e-70a7-b9c3-cb2a9a6bcb04', 'billing', 'paused', 'credited', 1, 0, '1e320ec4bb74f5199baf8ab10865273231915854b6ff3edc55dd5fa8ca581ee1', '{"factId":"01a2e0c4-ac2e-70a7-b9c3-cb2a9a6bcb04","factType":"credited","occurredAt":"2027-01-04T12:55:15.246Z","payload":{"cents":500},"previousVersion":0,"sourceDomain":"billing","streamId":"paused","tenantId":"globex","version":1}', '2027-01-04 12:55:15.246265+00', '2027-01-04 12:55:15.24842+00', 0, '2027-01-04 12:55:15.24638+00', NULL, NULL),
	('globex', '01a2e0c4-ac37-7430-a7b3-0479de8d2d54', 'billing', 'paused', 'credited', 2, 1, '9730736b4d86490f90d058d55e83f10c00c7c58090d5a4e510a3eed7ca7cfbe0', '{"factId":"01a2e0c4-ac37-7430-a7b3-0479de8d2d54","factType":"credited","occurredAt":"2027-01-04T12:55:15.255Z","payload":{"cents":500},"previousVersion":1,"sourceDomain":"billing","streamId":"paused","tenantId":"globex","version":2}', '2027-01-04 12:55:15.255533+00', '2027-01-04 12:55:15.257986+00', 0, '2027-01-04 12:55:15.255689+00', NULL, NULL),
	('globex', '01a2e0c4-ac37-7430-a7b3-0bd00c8909e8', 'billing', 'paused', 'credited', 3, 2, '1e51ff459bc6a50d9c4f46d988656fe25af38775727a4c4f032af81e2cc678b9', '{"factId":"01a2e0c4-ac37-7430-a7b3-0bd00c8909e8","factType":"credited","occurredAt":"2027-01-04T12:55:15.255Z","payload":{"cents":500},"previousVersion":2,"sourceDomain":"billing","streamId":"paused","tenantId":"globex","version":3}', '2027-01-04 12:55:15.255533+00', '2027-01-04 12:55:15.257986+00', 0, '2027-01-04 12:55:15.255724+00', NULL, NULL),
	('initech', '01a2e0c4-ac3f-7415-9eb5-e6935c75bf66', 'billing', 'leased', 'credited', 1, 0, '9cb303cd8166ebbeabd91fdc2e4423680c5372a4847651f592c4e0fd4c8b5edc', '{"factId":"01a2e0c4-ac3f-7415-9eb5-e6935c75bf66","factType":"credited","occurredAt":"2027-01-04T12:55:15.263Z","payload":{"cents":500},"previousVersion":0,"sourceDomain":"billing","streamId":"leased","tenantId":"initech","version":1}', '2027-01-04 12:55:15.263823+00', NULL, 0, '2027-01-04 12:55:15.263963+00', NULL, NULL),
	('initech', '01a2e0c4-ac3f-7415-9eb5-eb29df1903f7', 'billing', 'leased', 'credited', 2, 1, '53b84d886423cf2f336c83bd41bf293a5be74765a4d8fa78f04561aebfe7c4fe', '{"factId":"01a2e0c4-ac3f-7415-9eb5-eb29df1903f7","factType":"credited","occurredAt":"2027-01-04T12:55:15.263Z","payload":{"cents":500},"previousVersion":1,"sourceDomain":"billing","streamId":"leased","tenantId":"initech","version":2}', '2027-01-04 12:55:15.263823+00', NULL, 0, '2027-01-04 12:55:15.263994+00', NULL, NULL);

INSERT INTO public.platform_client_fact_processed VALUES
	('acme', 'balances', '01a2e0c4-ab4e-702c-b8f7-ea5a3aa5353b', '8d1261c75f22acbc507ffd3eed4064262ec1651c979ddab0d727c26b19cb64fc', false, '2027-01-04 12:55:15.03928+00'),
	('acme', 'balances', '01a2e0c4-ab50-7500-ae0a-d67398c96c9e', '87a3d65e1d373c0cabd24f5ac923e465e16dabc7ed6a47830037f28a1df2ad61', false, '2027-01-04 12:55:15.03928+00'),
	('acme', 'balances', '01a2e0c4-ab50-7500-ae0a-dba73527bf62', '57e9ea21f70d50bc8c348988ef3f97b96bb8493306a5b01a023862f0ef710709', false, '2027-01-04 12:55:15.03928+00'),
	('acme', 'balances', '01a2e0c4-ab66-7300-8f99-696482a485af', '73dadba4289c261287fe9d4732dcddcc2dff7e05d78b9df6b68e4646ea837820', false, '2027-01-04 12:55:15.051878+00'),
	('acme', 'balances', '01a2e0c4-ab66-7300-8f99-6edcc611fc85', '6aa82b6209c38569d7f799253f7b0cc7bdff66e4d5809964b0b344c3808bbe3f', false, '2027-01-04 12:55:15.051878+00'),
	('acme', 'balances', '01a2e0c4-ab80-75b3-be58-3469a728f79b', '998c96350d2f5748e90948e77f425d753ee6cd99c0b3c8765d32de0923c59b25', true, '2027-01-04 12:55:15.111745+00'),
	('acme', 'balances', '01a2e0c4-ab80-75b3-be58-390da64ea797', 'dab017cff6bd18988595fc5ff4654e92abfc1a2a0c3eeee7582fb1ba2d8e12bd', false, '2027-01-04 12:55:15.115634+00'),
	('acme', 'balances', '01a2e0c4-abd9-74ac-ac34-930a7cb95566', '5d8bb8781685cce78c6e9f7e7d9584aa177cdb034eca0a084666142e088028d7', false, '2027-01-04 12:55:15.167513+00'),
	('globex', 'balances', '01a2e0c4-ac2e-70a7-b9c3-cb2a9a6bcb04', '1e320ec4bb74f5199baf8ab10865273231915854b6ff3edc55dd5fa8ca581ee1', false, '2027-01-04 12:55:15.250637+00');

INSERT INTO public.platform_client_fact_relay VALUES
	('initech', '318c7c07-d325-46ba-a16a-953ef9d23c78', '2027-01-04 12:55:45.265004+00');

INSERT INTO public.platform_client_fact_stream VALUES
	('acme', 'billing', 'applied', 3),
	('acme', 'billing', 'erased', 2),
	('acme', 'billing', 'skipped-and-swept', 2),
	('acme', 'billing', 'skipped', 2),
	('acme', 'billing', 'dead', 2),
	('acme', 'billing', 'parked', 3),
	('acme', 'billing', 'buffered', 3),
	('acme', 'billing', 'erased-unseen', 3),
	('acme', 'billing', 'voided', 2),
	('acme', 'billing', 'rejected', 2),
	('acme', 'shipping', 'scoped', 4),
	('acme', 'billing', 'attempted', 2),
	('acme', 'billing', 'queued', 3),
	('acme', 'billing', 'undispatched', 2),
	('acme', 'billing', 'deferred', 2),
	('acme', 'billing', 'unexported', 2),
	('globex', 'billing', 'paused', 3),
	('initech', 'billing', 'leased', 2);

INSERT INTO public.platform_client_fact_watermark VALUES
	('acme', 'balances', 'billing', 'applied', 3, 0, 3, NULL, NULL),
	('acme', 'balances', 'billing', 'erased', 2, 0, 2, NULL, NULL),
	('acme', 'balances', 'billing', 'skipped-and-swept', 2, 1, 2, NULL, NULL),
	('acme', 'balances', 'billing', 'skipped', 0, 0, 2, '2027-01-04 12:55:15.134507+00', '2027-01-04 13:10:15.14135+00'),
	('acme', 'balances', 'billing', 'dead', 0, 0, 2, '2027-01-04 12:55:15.152892+00', '2027-01-04 13:10:15.159038+00'),
	('acme', 'balances', 'billing', 'parked', 1, 0, 3, '2027-01-04 12:55:15.167513+00', '2027-01-04 13:10:15.167513+00'),
	('acme', 'balances', 'billing', 'buffered', 0, 0, 3, '2027-01-04 12:55:15.176988+00', '2027-01-04 12:55:15.176988+00'),
	('globex', 'balances', 'billing', 'paused', 1, 0, 1, NULL, NULL);

INSERT INTO public.platform_fact VALUES
	('acme', '01a2e0c4-ab4e-702c-b8f7-ea5a3aa5353b', 1, 1, 0, '2027-01-04 12:55:15.030593+00', 0, 'billing', 'applied', 'credited', '8d1261c75f22acbc507ffd3eed4064262ec1651c979ddab0d727c26b19cb64fc', '{"factId":"01a2e0c4-ab4e-702c-b8f7-ea5a3aa5353b","factType":"credited","occurredAt":"2027-01-04T12:55:15.023Z","payload":{"cents":500},"previousVersion":0,"sourceDomain":"billing","streamId":"applied","tenantId":"acme","version":1}'),
	('acme', '01a2e0c4-ab50-7500-ae0a-d67398c96c9e', 2, 2, 1, '2027-01-04 12:55:15.030593+00', 0, 'billing', 'applied', 'credited', '87a3d65e1d373c0cabd24f5ac923e465e16dabc7ed6a47830037f28a1df2ad61', '{"factId":"01a2e0c4-ab50-7500-ae0a-d67398c96c9e","factType":"credited","occurredAt":"2027-01-04T12:55:15.024Z","payload":{"note":"Grüße, 世界, it''s \\ \n"},"previousVersion":1,"sourceDomain":"billing","streamId":"applied","tenantId":"acme","version":2}'),
	('acme', '01a2e0c4-ab50-7500-ae0a-dba73527bf62', 3, 3, 2, '2027-01-04 12:55:15.030593+00', 0, 'billing', 'applied', 'credited', '57e9ea21f70d50bc8c348988ef3f97b96bb8493306a5b01a023862f0ef710709', '{"factId":"01a2e0c4-ab50-7500-ae0a-dba73527bf62","factType":"credited","occurredAt":"2027-01-04T12:55:15.024Z","payload":{"cents":500},"previousVersion":2,"sourceDomain":"billing","streamId":"applied","tenantId":"acme","version":3}'),
	('acme', '01a2e0c4-ab66-7300-8f99-696482a485af', 4, 1, 0, '2027-01-04 12:55:15.048961+00', 0, 'billing', 'erased', 'credited', '73dadba4289c261287fe9d4732dcddcc2dff7e05d78b9df6b68e4646ea837820', NULL),
	('acme', '01a2e0c4-ab66-7300-8f99-6edcc611fc85', 5, 2, 1, '2027-01-04 12:55:15.048961+00', 0, 'billing', 'erased', 'credited', '6aa82b6209c38569d7f799253f7b0cc7bdff66e4d5809964b0b344c3808bbe3f', NULL),
	('acme', '01a2e0c4-ab80-75b3-be58-3469a728f79b', 6, 1, 0, '2027-01-04 12:55:15.075285+00', 0, 'billing', 'skipped-and-swept', 'credited', '998c96350d2f5748e90948e77f425d753ee6cd99c0b3c8765d32de0923c59b25', '{"factId":"01a2e0c4-ab80-75b3-be58-3469a728f79b","factType":"credited","occurredAt":"2027-01-04T12:55:15.072Z","payload":{"reject":true},"previousVersion":0,"sourceDomain":"billing","streamId":"skipped-and-swept","tenantId":"acme","version":1}'),
	('acme', '01a2e0c4-ab80-75b3-be58-390da64ea797', 7, 2, 1, '2027-01-04 12:55:15.075285+00', 0, 'billing', 'skipped-and-swept', 'credited', 'dab017cff6bd18988595fc5ff4654e92abfc1a2a0c3eeee7582fb1ba2d8e12bd', '{"factId":"01a2e0c4-ab80-75b3-be58-390da64ea797","factType":"credited","occurredAt":"2027-01-04T12:55:15.072Z","payload":{"cents":500},"previousVersion":1,"sourceDomain":"billing","streamId":"skipped-and-swept","tenantId":"acme","version":2}'),
	('acme', '01a2e0c4-abb9-702f-a6f5-046efd96da45', 8, 1, 0, '2027-01-04 12:55:15.131484+00', 0, 'billing', 'skipped', 'credited', '98c347b555d39a41239d776f58548aca1a0acd2fb56ff81cb92503f2ea657124', '{"factId":"01a2e0c4-abb9-702f-a6f5-046efd96da45","factType":"credited","occurredAt":"2027-01-04T12:55:15.129Z","payload":{"reject":true},"previousVersion":0,"sourceDomain":"billing","streamId":"skipped","tenantId":"acme","version":1}'),
	('acme', '01a2e0c4-abb9-702f-a6f5-08956cff59ca', 9, 2, 1, '2027-01-04 12:55:15.131484+00', 0, 'billing', 'skipped', 'credited', '3134b9ae184b938f194e579c9668f08021129c65037acbcfad3306a7646cc1c7', '{"factId":"01a2e0c4-abb9-702f-a6f5-08956cff59ca","factType":"credited","occurredAt":"2027-01-04T12:55:15.129Z","payload":{"cents":500},"previousVersion":1,"sourceDomain":"billing","streamId":"skipped","tenantId":"acme","version":2}'),
	('acme', '01a2e0c4-abcb-76a2-b922-83bff2d01dac', 10, 1, 0, '2027-01-04 12:55:15.150122+00', 0, 'billing', 'dead', 'credited', '129cb4b2d2d67f1948351ff4ba5a0faf2744adadce5c9a1194cfed7455385eac', '{"factId":"01a2e0c4-abcb-76a2-b922-83bff2d01dac","factType":"credited","occurredAt":"2027-01-04T12:55:15.148Z","payload":{"reject":true},"previousVersion":0,"sourceDomain":"billing","streamId":"dead","tenantId":"acme","version":1}'),
	('acme', '01a2e0c4-abcc-74c3-aab9-87d452aa9238', 11, 2, 1, '2027-01-04 12:55:15.150122+00', 0, 'billing', 'dead', 'credited', 'a22c60f918b2eabc70481312a9133573bc2865f83edc6e615d0db248c1d21692', '{"factId":"01a2e0c4-abcc-74c3-aab9-87d452aa9238","factType":"credited","occurredAt":"2027-01-04T12:55:15.148Z","payload":{"cents":500},"previousVersion":1,"sourceDomain":"billing","streamId":"dead","tenantId":"acme","version":2}'),
	('acme', '01a2e0c4-abd9-74ac-ac34-930a7cb95566', 12, 1, 0, '2027-01-04 12:55:15.164368+00', 0, 'billing', 'parked', 'credited', '5d8bb8781685cce78c6e9f7e7d9584aa177cdb034eca0a084666142e088028d7', '{"factId":"01a2e0c4-abd9-74ac-ac34-930a7cb95566","factType":"credited","occurredAt":"2027-01-04T12:55:15.161Z","payload":{"cents":500},"previousVersion":0,"sourceDomain":"billing","streamId":"parked","tenantId":"acme","version":1}'),
	('acme', '01a2e0c4-abd9-74ac-ac34-94aac089e163', 13, 2, 1, '2027-01-04 12:55:15.164368+00', 0, 'billing', 'parked', 'credited', '52a90c538ee472466e7d8a0a7c156b9eabbacd7f5db8ea655bd33c620ba9a5d0', '{"factId":"01a2e0c4-abd9-74ac-ac34-94aac089e163","factType":"credited","occurredAt":"2027-01-04T12:55:15.161Z","payload":{"fail":true},"previousVersion":1,"sourceDomain":"billing","streamId":"parked","tenantId":"acme","version":2}'),
	('acme', '01a2e0c4-abd9-74ac-ac34-9876bfc4e72e', 14, 3, 2, '2027-01-04 12:55:15.164368+00', 0, 'billing', 'parked', 'credited', '0052e2607cdb9f323438221ae4e35ef7ca04558394ec780d65143488d8a31a88', '{"factId":"01a2e0c4-abd9-74ac-ac34-9876bfc4e72e","factType":"credited","occurredAt":"2027-01-04T12:55:15.162Z","payload":{"cents":500},"previousVersion":2,"sourceDomain":"billing","streamId":"parked","tenantId":"acme","version":3}'),
	('acme', '01a2e0c4-abe2-75fe-be0f-2220c637e54a', 15, 1, 0, '2027-01-04 12:55:15.172951+00', 0, 'billing', 'buffered', 'credited', '33fdaa88650182d4a5fbd75935d4c752d6ebe94ad83ab7e50d7c775582537411', '{"factId":"01a2e0c4-abe2-75fe-be0f-2220c637e54a","factType":"credited","occurredAt":"2027-01-04T12:55:15.170Z","payload":{"cents":500},"previousVersion":0,"sourceDomain":"billing","streamId":"buffered","tenantId":"acme","version":1}'),
	('acme', '01a2e0c4-abe2-75fe-be0f-275158061748', 16, 2, 1, '2027-01-04 12:55:15.172951+00', 0, 'billing', 'buffered', 'credited', 'defde77679966d6572eb696a8687fe8dabe3a027513147601fc0dd699ffd7b37', '{"factId":"01a2e0c4-abe2-75fe-be0f-275158061748","factType":"credited","occurredAt":"2027-01-04T12:55:15.170Z","payload":{"cents":500},"previousVersion":1,"sourceDomain":"billing","streamId":"buffered","tenantId":"acme","version":2}'),
	('acme', '01a2e0c4-abe2-75fe-be0f-2ac70d10c2bf', 17, 3, 2, '2027-01-04 12:55:15.172951+00', 0, 'billing', 'buffered', 'credited', 'f787478e6236c1622fa8874f79ffbe8ab3baa6fe51e4e8dfd29da6ab6b91aa14', '{"factId":"01a2e0c4-abe2-75fe-be0f-2ac70d10c2bf","factType":"credited","occurredAt":"2027-01-04T12:55:15.170Z","payload":{"cents":500},"previousVersion":2,"sourceDomain":"billing","streamId":"buffered","tenantId":"acme","version":3}'),
	('acme', '01a2e0c4-abea-76ff-b202-195c3d90e4a0', 18, 1, 0, '2027-01-04 12:55:15.18073+00', 0, 'billing', 'erased-unseen', 'credited', '6ea5e58c4dc4bf12ffac4ca7c28889e60c0db785c57031c5f60cac20a3d63057', NULL),
	('acme', '01a2e0c4-abea-76ff-b202-1dda2bacb15c', 19, 2, 1, '2027-01-04 12:55:15.18073+00', 0, 'billing', 'erased-unseen', 'credited', 'da9c72f0965dacf090df8252904d35e21b646cefd1abb3f42c411aba0a070890', NULL),
	('acme', '01a2e0c4-abf7-70a2-8121-3b6121f4505f', 20, 3, 2, '2027-01-04 12:55:15.193254+00', 0, 'billing', 'erased-unseen', 'credited', '06c66e989bcfb8d9abdd03564a5dd8e08caa79e61ed9b5af0b81a86afc0092d1', '{"factId":"01a2e0c4-abf7-70a2-8121-3b6121f4505f","factType":"credited","occurredAt":"2027-01-04T12:55:15.191Z","payload":{"cents":500},"previousVersion":2,"sourceDomain":"billing","streamId":"erased-unseen","tenantId":"acme","version":3}'),
	('acme', '01a2e0c4-abfa-752c-a619-42853b51dfae', 21, 2, 1, '2027-01-04 12:55:15.196549+00', 0, 'billing', 'voided', 'credited', '62dd185b77a6e6e17a10f984b2c18f5a07ad3d698413352e493a70b820fc935c', '{"factId":"01a2e0c4-abfa-752c-a619-42853b51dfae","factType":"credited","occurredAt":"2027-01-04T12:55:15.194Z","payload":{"cents":500},"previousVersion":1,"sourceDomain":"billing","streamId":"voided","tenantId":"acme","version":2}'),
	('acme', '01a2e0c4-abfa-752c-a619-3d26b5dc57e8', 22, 1, 0, '2027-01-04 12:55:15.203788+00', 0, 'billing', 'voided', 'mistaken', 'e93832d280e5a91083a3defaf14ae00e3c121946f4c4dbf51d71fa046164aaaa', NULL),
	('acme', '01a2e0c4-ac07-74c7-aed3-cb219a64a5e6', 23, 2, 1, '2027-01-04 12:55:15.210041+00', 0, 'billing', 'rejected', 'credited', 'bcff2ee6f5c13e918a5ae53b7abb5b196cfacfcb33f828b73f30ecc857ba4038', '{"factId":"01a2e0c4-ac07-74c7-aed3-cb219a64a5e6","factType":"credited","occurredAt":"2027-01-04T12:55:15.207Z","payload":{"cents":500},"previousVersion":1,"sourceDomain":"billing","streamId":"rejected","tenantId":"acme","version":2}'),
	('acme', '01a2e0c4-ac0f-718f-a904-78b0ff98755f', 24, 1, 0, '2027-01-04 12:55:15.217968+00', 0, 'shipping', 'scoped', 'packed', '8e0bcd119fb286af4054c81fb474772ad0ab6f23212a46a8665592d7a9c26946', '{"factId":"01a2e0c4-ac0f-718f-a904-78b0ff98755f","factType":"packed","occurredAt":"2027-01-04T12:55:15.215Z","payload":{"cents":500},"previousVersion":0,"sourceDomain":"shipping","streamId":"scoped","tenantId":"acme","version":1}'),
	('acme', '01a2e0c4-ac0f-718f-a904-7d0279adf08d', 25, 2, 1, '2027-01-04 12:55:15.217968+00', 0, 'shipping', 'scoped', 'sent', '3427df607aae88fa2d82d844e7cb9f01d38a14ff5e2986445364c8ad29cef371', '{"factId":"01a2e0c4-ac0f-718f-a904-7d0279adf08d","factType":"sent","occurredAt":"2027-01-04T12:55:15.215Z","payload":{"cents":500},"previousVersion":1,"sourceDomain":"shipping","streamId":"scoped","tenantId":"acme","version":2}'),
	('acme', '01a2e0c4-ac17-768c-9e9a-b281d710bacf', 26, 3, 2, '2027-01-04 12:55:15.225768+00', 1, 'shipping', 'scoped', 'packed', 'fbd64e5fcd32317530d5582c935c0c40a7c52f6ce9c10d8fb5bfb8cb760e53d1', '{"factId":"01a2e0c4-ac17-768c-9e9a-b281d710bacf","factType":"packed","occurredAt":"2027-01-04T12:55:15.223Z","payload":{"cents":500},"previousVersion":2,"sourceDomain":"shipping","streamId":"scoped","tenantId":"acme","version":3}'),
	('acme', '01a2e0c4-ac17-768c-9e9a-b786f4811196', 27, 4, 3, '2027-01-04 12:55:15.225768+00', 1, 'shipping', 'scoped', 'sent', '8a3bb903cfdb56972d700e5042d7f8bb71c6bfa25e83fb7618df02a4a19112bb', '{"factId":"01a2e0c4-ac17-768c-9e9a-b786f4811196","factType":"sent","occurredAt":"2027-01-04T12:55:15.223Z","payload":{"cents":500},"previousVersion":3,"sourceDomain":"shipping","streamId":"scoped","tenantId":"acme","version":4}'),
	('acme', '01a2e0c4-ac1b-7770-9d60-c7b43ef87955', 28, 1, 0, '2027-01-04 12:55:15.229587+00', 1, 'billing', 'attempted', 'credited', '4f9b1a1987845c499a446b8a2bea6cfa77f0ef02fde1bfe96e11a66b65bb6995', '{"factId":"01a2e0c4-ac1b-7770-9d60-c7b43ef87955","factType":"credited","occurredAt":"2027-01-04T12:55:15.227Z","payload":{"cents":500},"previousVersion":0,"sourceDomain":"billing","streamId":"attempted","tenantId":"acme","version":1}'),
	('acme', '01a2e0c4-ac1b-7770-9d60-c8109c078ece', 29, 2, 1, '2027-01-04 12:55:15.229587+00', 1, 'billing', 'attempted', 'credited', 'b744def88e404428007cf88e18aa2b3278af6f4dc19ec9b90b57289c4b23ca66', '{"factId":"01a2e0c4-ac1b-7770-9d60-c8109c078ece","factType":"credited","occurredAt":"2027-01-04T12:55:15.227Z","payload":{"cents":500},"previousVersion":1,"sourceDomain":"billing","streamId":"attempted","tenantId":"acme","version":2}'),
	('acme', '01a2e0c4-ac1f-74c3-9d15-0787053963ec', 30, 1, 0, '2027-01-04 12:55:15.234586+00', 1, 'billing', 'queued', 'credited', '9197462a014b1c66ab2ef53637155bd6ccd67c32977d857bc85cc19bbc3daaf1', '{"factId":"01a2e0c4-ac1f-74c3-9d15-0787053963ec","factType":"credited","occurredAt":"2027-01-04T12:55:15.231Z","payload":{"cents":500},"previousVersion":0,"sourceDomain":"billing","streamId":"queued","tenantId":"acme","version":1}'),
	('acme', '01a2e0c4-ac1f-74c3-9d15-08fea8703a54', 31, 2, 1, '2027-01-04 12:55:15.234586+00', 1, 'billing', 'queued', 'credited', '4126d9097d5e17897fb45cee9dbb18b152882304d3c7aaf800320b018a59aced', '{"factId":"01a2e0c4-ac1f-74c3-9d15-08fea8703a54","factType":"credited","occurredAt":"2027-01-04T12:55:15.231Z","payload":{"cents":500},"previousVersion":1,"sourceDomain":"billing","streamId":"queued","tenantId":"acme","version":2}'),
	('acme', '01a2e0c4-ac1f-74c3-9d15-0de8a941ad7f', 32, 3, 2, '2027-01-04 12:55:15.234586+00', 1, 'billing', 'queued', 'credited', '8b74afbbba3c3dca29f100bf0a9cd6bc9d1aa4c2bb01c7aadee87c731ececc9f', '{"factId":"01a2e0c4-ac1f-74c3-9d15-0de8a941ad7f","factType":"credited","occurredAt":"2027-01-04T12:55:15.231Z","payload":{"cents":500},"previousVersion":2,"sourceDomain":"billing","streamId":"queued","tenantId":"acme","version":3}'),
	('acme', '01a2e0c4-ac27-71de-af74-251a636952f3', 33, 1, 0, '2027-01-04 12:55:15.241129+00', 1, 'billing', 'undispatched', 'credited', '0112242a1053f74999c67312140c98ce5373f13965684ac583bf51a6c5d2f9d2', '{"factId":"01a2e0c4-ac27-71de-af74-251a636952f3","factType":"credited","occurredAt":"2027-01-04T12:55:15.239Z","payload":{"cents":500},"previousVersion":0,"sourceDomain":"billing","streamId":"undispatched","tenantId":"acme","version":1}'),
	('acme', '01a2e0c4-ac27-71de-af74-2887f1f7e821', 34, 2, 1, '2027-01-04 12:55:15.241129+00', 1, 'billing', 'undispatched', 'credited', 'ab3e482cdd1d61152b74b2ccf3c1f66babd6d865f5f38ac2c556b75b4f079e10', '{"factId":"01a2e0c4-ac27-71de-af74-2887f1f7e821","factType":"credited","occurredAt":"2027-01-04T12:55:15.239Z","payload":{"cents":500},"previousVersion":1,"sourceDomain":"billing","streamId":"undispatched","tenantId":"acme","version":2}'),
	('globex', '01a2e0c4-ac2e-70a7-b9c3-cb2a9a6bcb04', 1, 1, 0, '2027-01-04 12:55:15.247575+00', 1, 'billing', 'paused', 'credited', '1e320ec4bb74f5199baf8ab10865273231915854b6ff3edc55dd5fa8ca581ee1', '{"factId":"01a2e0c4-ac2e-70a7-b9c3-cb2a9a6bcb04","factType":"credited","occurredAt":"2027-01-04T12:55:15.246Z","payload":{"cents":500},"previousVersion":0,"sourceDomain":"billing","streamId":"paused","tenantId":"globex","version":1}'),
	('globex', '01a2e0c4-ac37-7430-a7b3-0479de8d2d54', 2, 2, 1, '2027-01-04 12:55:15.257021+00', 1, 'billing', 'paused', 'credited', '9730736b4d86490f90d058d55e83f10c00c7c58090d5a4e510a3eed7ca7cfbe0', '{"factId":"01a2e0c4-ac37-7430-a7b3-0479de8d2d54","factType":"credited","occurredAt":"2027-01-04T12:55:15.255Z","payload":{"cents":500},"previousVersion":1,"sourceDomain":"billing","streamId":"paused","tenantId":"globex","version":2}'),
	('globex', '01a2e0c4-ac37-7430-a7b3-0bd00c8909e8', 3, 3, 2, '2027-01-04 12:55:15.257021+00', 1, 'billing', 'paused', 'credited', '1e51ff459bc6a50d9c4f46d988656fe25af38775727a4c4f032af81e2cc678b9', '{"factId":"01a2e0c4-ac37-7430-a7b3-0bd00c8909e8","factType":"credited","occurredAt":"2027-01-04T12:55:15.255Z","payload":{"cents":500},"previousVersion":2,"sourceDomain":"billing","streamId":"paused","tenantId":"globex","version":3}');

INSERT INTO public.platform_fact_audit VALUES
	('acme', 'ff28cf5e-54d3-48a2-84d8-2ee2b8d7cf33', '2027-01-04 12:55:15.066778+00', 'ada', 'before the upgrade', 'outbox.erase', '{"erased": {"streamId": "erased", "sourceDomain": "billing"}}', 2),
	('acme', '527b39af-58ad-4f9d-b3c9-a388074c67ea', '2027-01-04 12:55:15.069328+00', 'ada', 'before the upgrade', 'ledger.erase', '{"erased": {"streamId": "erased", "sourceDomain": "billing"}}', 2),
	('acme', 'f3691a9d-d2ad-4462-9993-c378d2c2c6e4', '2027-01-04 12:55:15.071142+00', 'ada', 'before the upgrade', 'inbox.erase', '{"erased": {"streamId": "erased", "sourceDomain": "billing"}}', 0),
	('acme', '709bf72d-3410-48bb-90e0-3c3c0b0a8cb6', '2027-01-04 12:55:15.108436+00', 'ada', 'before the upgrade', 'inbox.skip', '{"filter": {"streamId": "skipped-and-swept"}, "factIds": ["01a2e0c4-ab80-75b3-be58-3469a728f79b"]}', 1),
	('acme', '6842b303-060f-41e6-bea4-e44d4a4fc124', '2027-01-04 12:55:15.147267+00', 'ada', 'before the upgrade', 'inbox.skip', '{"filter": {"streamId": "skipped"}, "factIds": ["01a2e0c4-abb9-702f-a6f5-046efd96da45"]}', 1),
	('acme', '618856ff-155e-43da-92aa-0c642f885766', '2027-01-04 12:55:15.185231+00', 'ada', 'before the upgrade', 'outbox.erase', '{"erased": {"streamId": "erased-unseen", "sourceDomain": "billing"}}', 2),
	('acme', '6501dda2-e34a-4430-b39c-b0346f6b2c62', '2027-01-04 12:55:15.188006+00', 'ada', 'before the upgrade', 'ledger.erase', '{"erased": {"streamId": "erased-unseen", "sourceDomain": "billing"}}', 2),
	('acme', '106764d0-f7b0-4f33-bfa3-ebc310469ae2', '2027-01-04 12:55:15.190395+00', 'ada', 'before the upgrade', 'inbox.erase', '{"erased": {"streamId": "erased-unseen", "sourceDomain": "billing"}}', 0),
	('acme', '79b8b245-6f2a-4990-b036-132d0985c2e1', '2027-01-04 12:55:15.203906+00', 'ada', 'before the upgrade', 'ledger.void', '{"factIds": ["01a2e0c4-abfa-752c-a619-3d26b5dc57e8"]}', 1),
	('acme', '9e38187a-6170-4f90-b823-bd7bf94c3c64', '2027-01-04 12:55:15.206008+00', 'ada', 'before the upgrade', 'outbox.void', '{"filter": {"streamId": "voided"}, "factIds": ["01a2e0c4-abfa-752c-a619-3d26b5dc57e8"]}', 1),
	('*', '9e7bfbaf-ec7f-4679-bd03-02e8c8218ff5', '2027-01-04 12:55:15.214856+00', 'ada', 'before the upgrade', 'consumer.deactivate', '{"consumerId": "archive"}', 1),
	('*', '666c22da-bf4a-4ff2-868f-a92290ce90d5', '2027-01-04 12:55:15.22317+00', 'ada', 'before the upgrade', 'consumer.scope', '{"before": ["sent"], "factTypes": ["packed"], "consumerId": "mail"}', 1),
	('globex', 'e09f6d50-78ca-4e69-b002-6bd11771a729', '2027-01-04 12:55:15.254601+00', 'ada', 'before the upgrade', 'consumer.deactivate', '{"consumerId": "balances"}', 1);

INSERT INTO public.platform_fact_consumer VALUES
	('balances', 'billing', NULL, true, true, '2027-01-04 12:55:15.01526+00'),
	('archive', 'shipping', NULL, false, false, '2027-01-04 12:55:15.01526+00'),
	('mail', 'shipping', NULL, false, true, '2027-01-04 12:55:15.01526+00');

INSERT INTO public.platform_fact_identity VALUES
	('*', 'reader', 'reports', 'balances', 'balances', '{}', false),
	('acme', 'producer', 'shop', 'relay', NULL, '{billing}', true);

INSERT INTO public.platform_fact_log VALUES
	('acme', 34),
	('globex', 3);

INSERT INTO public.platform_fact_migration VALUES
	(0, NULL, NULL, NULL),
	(1, '001_outbox_inbox.sql', 'd91c556c31aca8e845c7fefcd6e8f3cdb41168d2f63c638f82cc706c84039801', '2027-01-04 12:55:14.943+00'),
	(2, '002_outbox_delivery.sql', 'efe68b054999f0b2feeb37c6aaf2038af53a2ed09c59f9a5f4c0fab9d5e03f11', '2027-01-04 12:55:14.952+00'),
	(3, '003_ledger.sql', 'e852cd60439bd4c9484901fd7f08b7ae55a32bcfadf6785e81063d322338e174', '2027-01-04 12:55:14.97+00'),
	(4, '004_quarantine_audit.sql', 'da708283a5e78fd580b3abdb6f781eae9ecf3bc038a32035ecb41e4892d9d4d0', '2027-01-04 12:55:14.975+00'),
	(5, '005_roles.sql', '633f6568078dccdb0f74b9c67437a325fb82abc4c5352c5c80598fc6cbde3655', '2027-01-04 12:55:14.977+00'),
	(6, '006_outbox_functions.sql', '940e7a8fa3ce10501dabc8adb7862ffb73b917222ce14b9948140570c7c7a803', '2027-01-04 12:55:14.979+00'),
	(7, '007_inbox_functions.sql', 'cc0acd81af726296cfa497fa3a286e563ef2d20d4ec793a7a287e73ce92f5976', '2027-01-04 12:55:14.981+00'),
	(8, '008_registry_functions.sql', '4931c83317e1d2b9d0025395cf415f84a76b5ec33530ac1bfd80ba20fa0eda60', '2027-01-04 12:55:14.982+00'),
	(9, '009_ledger_functions.sql', '833aa0f5899eed3440fc288d44cd3ad8a64c56e714fdc832a50ff0f40f6ebae9', '2027-01-04 12:55:14.984+00'),
	(10, '010_discovery.sql', '82f8397cab6d3ab8a7d24290b7927dbaf5427ac88ca8db52dc43e8404996771f', '2027-01-04 12:55:14.987+00'),
	(11, '011_counts.sql', 'bbecd16e2172ae7979b7414052130d6a186ae06f5c79a2c2853a7502b6d70177', '2027-01-04 12:55:14.991+00');

INSERT INTO public.platform_fact_quarantine OVERRIDING SYSTEM VALUE VALUES
	(1, 'junk', 'NOT_JSON', 'not JSON', '2027-01-04 12:55:15.261948+00');

INSERT INTO public.platform_fact_registry VALUES
	(true, 1);

INSERT INTO public.platform_fact_scope VALUES
	('balances', 0, NULL, NULL),
	('archive', 0, NULL, NULL),
	('mail', 0, 1, '{sent}'),
	('mail', 1, NULL, '{packed}');

INSERT INTO public.platform_fact_subscription VALUES
	('acme', 'archive', 23, 27, 23, 23, '2027-01-04 12:55:15.217968+00', false, '2027-01-04 12:55:15.217968+00', 0, NULL),
	('acme', 'mail', 23, 26, 26, 23, '2027-01-04 12:55:15.217968+00', false, '2027-01-04 12:55:15.238429+00', 0, NULL),
	('acme', 'balances', 0, 34, 32, 7, '2027-01-04 12:55:15.128272+00', false, '2027-01-04 12:55:15.238382+00', 0, NULL),
	('globex', 'balances', 0, 3, 0, 0, '2027-01-04 12:55:15.247575+00', true, '2027-01-04 12:55:15.247575+00', 0, NULL);

INSERT INTO public.platform_fact_tenant VALUES
	('acme', '2027-01-04 12:55:15.01526+00'),
	('globex', '2027-01-04 12:55:15.01526+00'),
	('initech', '2027-01-04 12:55:15.01526+00');

INSERT INTO public.platform_fact_type VALUES
	('billing', 'credited'),
	('shipping', 'packed'),
	('shipping', 'sent');

SELECT pg_catalog.setval('public.effects_n_seq', 8, true);

SELECT pg_catalog.setval('public.platform_fact_quarantine_id_seq', 1, true);

ALTER TABLE ONLY public.platform_client_fact_attempt
    ADD CONSTRAINT platform_client_fact_attempt_pkey PRIMARY KEY (tenant_id, consumer_id, attempt_id);

ALTER TABLE ONLY public.platform_client_fact_confirmation
    ADD CONSTRAINT platform_client_fact_confirmation_pkey PRIMARY KEY (tenant_id, consumer_id);

ALTER TABLE ONLY public.platform_client_fact_dead_letter
    ADD CONSTRAINT platform_client_fact_dead_letter_pkey PRIMARY KEY (tenant_id, consumer_id, fact_id, digest);

ALTER TABLE ONLY public.platform_client_fact_gap
    ADD CONSTRAINT platform_client_fact_gap_pkey PRIMARY KEY (tenant_id, consumer_id, fact_id);

ALTER TABLE ONLY public.platform_client_fact_outbox
    ADD CONSTRAINT platform_client_fact_outbox_pkey PRIMARY KEY (tenant_id, fact_id);

ALTER TABLE ONLY public.platform_client_fact_processed
    ADD CONSTRAINT platform_client_fact_processed_pkey PRIMARY KEY (tenant_id, consumer_id, fact_id);

ALTER TABLE ONLY public.platform_client_fact_relay
    ADD CONSTRAINT platform_client_fact_relay_pkey PRIMARY KEY (tenant_id);

ALTER TABLE ONLY public.platform_client_fact_stream
    ADD CONSTRAINT platform_client_fact_stream_pkey PRIMARY KEY (tenant_id, source_domain, stream_id);

ALTER TABLE ONLY public.platform_client_fact_watermark
    ADD CONSTRAINT platform_client_fact_watermark_pkey PRIMARY KEY (tenant_id, consumer_id, source_domain, stream_id);

ALTER TABLE ONLY public.platform_fact_audit
    ADD CONSTRAINT platform_fact_audit_pkey PRIMARY KEY (tenant_id, id);

ALTER TABLE ONLY public.platform_fact_consumer
    ADD CONSTRAINT platform_fact_consumer_pkey PRIMARY KEY (consumer_id);

ALTER TABLE ONLY public.platform_fact_identity
    ADD CONSTRAINT platform_fact_identity_pkey PRIMARY KEY (tenant_id, role, app_id, subject);

ALTER TABLE ONLY public.platform_fact_log
    ADD CONSTRAINT platform_fact_log_pkey PRIMARY KEY (tenant_id);

ALTER TABLE ONLY public.platform_fact_migration
    ADD CONSTRAINT platform_fact_migration_pkey PRIMARY KEY (version);

ALTER TABLE ONLY public.platform_fact
    ADD CONSTRAINT platform_fact_pkey PRIMARY KEY (tenant_id, fact_id);

ALTER TABLE ONLY public.platform_fact_quarantine
    ADD CONSTRAINT platform_fact_quarantine_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.platform_fact_registry
    ADD CONSTRAINT platform_fact_registry_pkey PRIMARY KEY (only_row);

ALTER TABLE ONLY public.platform_fact_scope
    ADD CONSTRAINT platform_fact_scope_pkey PRIMARY KEY (consumer_id, from_revision);

ALTER TABLE ONLY public.platform_fact_subscription
    ADD CONSTRAINT platform_fact_subscription_pkey PRIMARY KEY (tenant_id, consumer_id);

ALTER TABLE ONLY public.platform_fact_tenant
    ADD CONSTRAINT platform_fact_tenant_pkey PRIMARY KEY (tenant_id);

ALTER TABLE ONLY public.platform_fact_type
    ADD CONSTRAINT platform_fact_type_pkey PRIMARY KEY (source_domain, fact_type);

CREATE INDEX platform_client_fact_dead_letter_due ON public.platform_client_fact_dead_letter USING btree (tenant_id, consumer_id, next_attempt_at) WHERE (dead_lettered_at IS NULL);

CREATE INDEX platform_client_fact_dead_letter_stream ON public.platform_client_fact_dead_letter USING btree (tenant_id, source_domain, stream_id) WHERE (version > 0);

CREATE INDEX platform_client_fact_gap_stream ON public.platform_client_fact_gap USING btree (tenant_id, consumer_id, source_domain, stream_id, version) WHERE (version > 0);

CREATE INDEX platform_client_fact_outbox_dead ON public.platform_client_fact_outbox USING btree (tenant_id, dead_lettered_at) WHERE (dead_lettered_at IS NOT NULL);

CREATE INDEX platform_client_fact_outbox_due ON public.platform_client_fact_outbox USING btree (tenant_id, next_attempt_at) WHERE ((exported_at IS NULL) AND (dead_lettered_at IS NULL));

CREATE INDEX platform_client_fact_outbox_exported ON public.platform_client_fact_outbox USING btree (exported_at) WHERE (exported_at IS NOT NULL);

CREATE INDEX platform_client_fact_processed_age ON public.platform_client_fact_processed USING btree (processed_at);

CREATE INDEX platform_client_fact_watermark_blocked ON public.platform_client_fact_watermark USING btree (tenant_id, consumer_id, repair_at) WHERE (repair_at IS NOT NULL);

CREATE INDEX platform_fact_audit_recent ON public.platform_fact_audit USING btree (tenant_id, at);

CREATE UNIQUE INDEX platform_fact_position ON public.platform_fact USING btree (tenant_id, "position") WHERE ("position" > 0);

CREATE UNIQUE INDEX platform_fact_stream ON public.platform_fact USING btree (tenant_id, source_domain, stream_id, version) WHERE (version > 0);

CREATE INDEX platform_fact_subscription_idle ON public.platform_fact_subscription USING btree (confirmed_at);

CREATE INDEX platform_fact_subscription_unconfirmed ON public.platform_fact_subscription USING btree (consumer_id) WHERE (confirmed < head);

CREATE INDEX platform_fact_subscription_unsent ON public.platform_fact_subscription USING btree (next_dispatch_at) WHERE (dispatched < head);

ALTER TABLE ONLY public.platform_fact_scope
    ADD CONSTRAINT platform_fact_scope_consumer_id_fkey FOREIGN KEY (consumer_id) REFERENCES public.platform_fact_consumer(consumer_id) ON DELETE CASCADE;

ALTER TABLE ONLY public.platform_fact_subscription
    ADD CONSTRAINT platform_fact_subscription_consumer_id_fkey FOREIGN KEY (consumer_id) REFERENCES public.platform_fact_consumer(consumer_id) ON DELETE CASCADE;

CREATE POLICY every_tenant ON public.platform_fact_identity FOR SELECT USING (((tenant_id = '*'::text) AND (current_setting('app.current_tenant_id'::text, true) <> ''::text)));

CREATE POLICY every_tenant ON public.platform_fact_tenant FOR SELECT USING (((tenant_id = '*'::text) AND (current_setting('app.current_tenant_id'::text, true) <> ''::text)));

CREATE POLICY no_tenant ON public.platform_fact_audit USING (((tenant_id = '*'::text) AND (COALESCE(current_setting('app.current_tenant_id'::text, true), ''::text) = ''::text)));

CREATE POLICY no_tenant ON public.platform_fact_quarantine USING ((COALESCE(current_setting('app.current_tenant_id'::text, true), ''::text) = ''::text));

CREATE POLICY only_erasure ON public.platform_fact AS RESTRICTIVE FOR UPDATE USING (true) WITH CHECK ((submission IS NULL));

CREATE POLICY owner_reads ON public.platform_client_fact_attempt FOR SELECT TO CURRENT_USER USING (true);

CREATE POLICY owner_reads ON public.platform_client_fact_confirmation FOR SELECT TO CURRENT_USER USING (true);

CREATE POLICY owner_reads ON public.platform_client_fact_dead_letter FOR SELECT TO CURRENT_USER USING (true);

CREATE POLICY owner_reads ON public.platform_client_fact_gap FOR SELECT TO CURRENT_USER USING (true);

CREATE POLICY owner_reads ON public.platform_client_fact_outbox FOR SELECT TO CURRENT_USER USING (true);

CREATE POLICY owner_reads ON public.platform_client_fact_processed FOR SELECT TO CURRENT_USER USING (true);

CREATE POLICY owner_reads ON public.platform_client_fact_relay FOR SELECT TO CURRENT_USER USING (true);

CREATE POLICY owner_reads ON public.platform_client_fact_stream FOR SELECT TO CURRENT_USER USING (true);

CREATE POLICY owner_reads ON public.platform_client_fact_watermark FOR SELECT TO CURRENT_USER USING (true);

CREATE POLICY owner_reads ON public.platform_fact FOR SELECT TO CURRENT_USER USING (true);

CREATE POLICY owner_reads ON public.platform_fact_audit FOR SELECT TO CURRENT_USER USING (true);

CREATE POLICY owner_reads ON public.platform_fact_identity FOR SELECT TO CURRENT_USER USING (true);

CREATE POLICY owner_reads ON public.platform_fact_log FOR SELECT TO CURRENT_USER USING (true);

CREATE POLICY owner_reads ON public.platform_fact_subscription FOR SELECT TO CURRENT_USER USING (true);

CREATE POLICY owner_reads ON public.platform_fact_tenant FOR SELECT TO CURRENT_USER USING (true);

CREATE POLICY owner_writes ON public.platform_fact_identity TO CURRENT_USER USING (true);

CREATE POLICY owner_writes ON public.platform_fact_subscription TO CURRENT_USER USING (true);

CREATE POLICY owner_writes ON public.platform_fact_tenant TO CURRENT_USER USING (true);

ALTER TABLE public.platform_client_fact_attempt ENABLE ROW LEVEL SECURITY;

ALTER TABLE public.platform_client_fact_confirmation ENABLE ROW LEVEL SECURITY;

ALTER TABLE public.platform_client_fact_dead_letter ENABLE ROW LEVEL SECURITY;

ALTER TABLE public.platform_client_fact_gap ENABLE ROW LEVEL SECURITY;

ALTER TABLE public.platform_client_fact_outbox ENABLE ROW LEVEL SECURITY;

ALTER TABLE public.platform_client_fact_processed ENABLE ROW LEVEL SECURITY;

ALTER TABLE public.platform_client_fact_relay ENABLE ROW LEVEL SECURITY;

ALTER TABLE public.platform_client_fact_stream ENABLE ROW LEVEL SECURITY;

ALTER TABLE public.platform_client_fact_watermark ENABLE ROW LEVEL SECURITY;

ALTER TABLE public.platform_fact ENABLE ROW LEVEL SECURITY;

ALTER TABLE public.platform_fact_audit ENABLE ROW LEVEL SECURITY;

ALTER TABLE public.platform_fact_identity ENABLE ROW LEVEL SECURITY;

ALTER TABLE public.platform_fact_log ENABLE ROW LEVEL SECURITY;

ALTER TABLE public.platform_fact_quarantine ENABLE ROW LEVEL SECURITY;

ALTER TABLE public.platform_fact_subscription ENABLE ROW LEVEL SECURITY;

ALTER TABLE public.platform_fact_tenant ENABLE ROW LEVEL SECURITY;

CREATE POLICY tenant_isolation ON public.platform_client_fact_attempt USING ((tenant_id = ( SELECT NULLIF(current_setting('app.current_tenant_id'::text, true), ''::text) AS "nullif")));

CREATE POLICY tenant_isolation ON public.platform_client_fact_confirmation USING ((tenant_id = ( SELECT NULLIF(current_setting('app.current_tenant_id'::text, true), ''::text) AS "nullif")));

CREATE POLICY tenant_isolation ON public.platform_client_fact_dead_letter USING ((tenant_id = ( SELECT NULLIF(current_setting('app.current_tenant_id'::text, true), ''::text) AS "nullif")));

CREATE POLICY tenant_isolation ON public.platform_client_fact_gap USING ((tenant_id = ( SELECT NULLIF(current_setting('app.current_tenant_id'::text, true), ''::text) AS "nullif")));

CREATE POLICY tenant_isolation ON public.platform_client_fact_outbox USING ((tenant_id = ( SELECT NULLIF(current_setting('app.current_tenant_id'::text, true), ''::text) AS "nullif")));

CREATE POLICY tenant_isolation ON public.platform_client_fact_processed USING ((tenant_id = ( SELECT NULLIF(current_setting('app.current_tenant_id'::text, true), ''::text) AS "nullif")));

CREATE POLICY tenant_isolation ON public.platform_client_fact_relay USING ((tenant_id = ( SELECT NULLIF(current_setting('app.current_tenant_id'::text, true), ''::text) AS "nullif")));

CREATE POLICY tenant_isolation ON public.platform_client_fact_stream USING ((tenant_id = ( SELECT NULLIF(current_setting('app.current_tenant_id'::text, true), ''::text) AS "nullif")));

CREATE POLICY tenant_isolation ON public.platform_client_fact_watermark USING ((tenant_id = ( SELECT NULLIF(current_setting('app.current_tenant_id'::text, true), ''::text) AS "nullif")));

CREATE POLICY tenant_isolation ON public.platform_fact USING ((tenant_id = ( SELECT NULLIF(current_setting('app.current_tenant_id'::text, true), ''::text) AS "nullif")));

CREATE POLICY tenant_isolation ON public.platform_fact_audit USING ((tenant_id = ( SELECT NULLIF(current_setting('app.current_tenant_id'::text, true), ''::text) AS "nullif")));

CREATE POLICY tenant_isolation ON public.platform_fact_identity USING ((tenant_id = ( SELECT NULLIF(current_setting('app.current_tenant_id'::text, true), ''::text) AS "nullif")));

CREATE POLICY tenant_isolation ON public.platform_fact_log USING ((tenant_id = ( SELECT NULLIF(current_setting('app.current_tenant_id'::text, true), ''::text) AS "nullif")));

CREATE POLICY tenant_isolation ON public.platform_fact_subscription USING ((tenant_id = ( SELECT NULLIF(current_setting('app.current_tenant_id'::text, true), ''::text) AS "nullif")));

CREATE POLICY tenant_isolation ON public.platform_fact_tenant USING ((tenant_id = ( SELECT NULLIF(current_setting('app.current_tenant_id'::text, true), ''::text) AS "nullif")));

GRANT USAGE ON SCHEMA public TO factline_tenant;
GRANT USAGE ON SCHEMA public TO factline_system;

REVOKE ALL ON FUNCTION public.platform_client_fact_append(p_tenant text, p_adopt boolean, p_max_bytes integer, p_facts text) FROM PUBLIC;
GRANT ALL ON FUNCTION public.platform_client_fact_append(p_tenant text, p_adopt boolean, p_max_bytes integer, p_facts text) TO factline_tenant;

REVOKE ALL ON FUNCTION public.platform_client_fact_apply_activity(p_tenant text, p_end timestamp with time zone, p_step interval, p_steps integer, p_rows integer) FROM PUBLIC;
GRANT ALL ON FUNCTION public.platform_client_fact_apply_activity(p_tenant text, p_end timestamp with time zone, p_step interval, p_steps integer, p_rows integer) TO factline_system;

REVOKE ALL ON FUNCTION public.platform_client_fact_begin_attempt(p_tenant text, p_consumer text, p_process text, p_attempt text, p_digests text, p_alone boolean) FROM PUBLIC;
GRANT ALL ON FUNCTION public.platform_client_fact_begin_attempt(p_tenant text, p_consumer text, p_process text, p_attempt text, p_digests text, p_alone boolean) TO factline_tenant;

REVOKE ALL ON FUNCTION public.platform_client_fact_blocked_counts() FROM PUBLIC;
GRANT ALL ON FUNCTION public.platform_client_fact_blocked_counts() TO factline_system;

REVOKE ALL ON FUNCTION public.platform_client_fact_consumers() FROM PUBLIC;
GRANT ALL ON FUNCTION public.platform_client_fact_consumers() TO factline_system;

REVOKE ALL ON FUNCTION public.platform_client_fact_due_inboxes(p_consumers text[]) FROM PUBLIC;
GRANT ALL ON FUNCTION public.platform_client_fact_due_inboxes(p_consumers text[]) TO factline_system;

REVOKE ALL ON FUNCTION public.platform_client_fact_due_tenants() FROM PUBLIC;
GRANT ALL ON FUNCTION public.platform_client_fact_due_tenants() TO factline_system;

REVOKE ALL ON FUNCTION public.platform_client_fact_end_attempts(p_tenant text, p_consumer text, p_attempts text[]) FROM PUBLIC;
GRANT ALL ON FUNCTION public.platform_client_fact_end_attempts(p_tenant text, p_consumer text, p_attempts text[]) TO factline_tenant;

REVOKE ALL ON FUNCTION public.platform_client_fact_expired(p_table text, p_column text, p_age interval, p_window integer) FROM PUBLIC;
GRANT ALL ON FUNCTION public.platform_client_fact_expired(p_table text, p_column text, p_age interval, p_window integer) TO factline_system;

REVOKE ALL ON FUNCTION public.platform_client_fact_export_activity(p_tenant text, p_end timestamp with time zone, p_step interval, p_steps integer, p_rows integer) FROM PUBLIC;
GRANT ALL ON FUNCTION public.platform_client_fact_export_activity(p_tenant text, p_end timestamp with time zone, p_step interval, p_steps integer, p_rows integer) TO factline_system;

REVOKE ALL ON FUNCTION public.platform_client_fact_failure_counts() FROM PUBLIC;
GRANT ALL ON FUNCTION public.platform_client_fact_failure_counts() TO factline_system;

REVOKE ALL ON FUNCTION public.platform_client_fact_open(p_tenant text, p_consumer text, p_timeout_ms integer, p_domains text[], p_streams text[], p_reach bigint[], p_facts text[], p_digests text[], OUT streams text, OUT processed text, OUT buffered text, OUT failures text) FROM PUBLIC;
GRANT ALL ON FUNCTION public.platform_client_fact_open(p_tenant text, p_consumer text, p_timeout_ms integer, p_domains text[], p_streams text[], p_reach bigint[], p_facts text[], p_digests text[], OUT streams text, OUT processed text, OUT buffered text, OUT failures text) TO factline_tenant;

REVOKE ALL ON FUNCTION public.platform_client_fact_outbox_counts() FROM PUBLIC;
GRANT ALL ON FUNCTION public.platform_client_fact_outbox_counts() TO factline_system;

REVOKE ALL ON FUNCTION public.platform_client_fact_record(p_tenant text, p_consumer text, p_facts text[], p_digests text[], p_skipped boolean[], p_attempts text[], p_cleared json, p_buffered json, p_failures json, p_streams json, p_max_rejections integer, p_limit integer, OUT counted text, OUT successors text) FROM PUBLIC;
GRANT ALL ON FUNCTION public.platform_client_fact_record(p_tenant text, p_consumer text, p_facts text[], p_digests text[], p_skipped boolean[], p_attempts text[], p_cleared json, p_buffered json, p_failures json, p_streams json, p_max_rejections integer, p_limit integer, OUT counted text, OUT successors text) TO factline_tenant;

REVOKE ALL ON FUNCTION public.platform_client_fact_record_failures(p_tenant text, p_consumer text, p_failures json, p_max_rejections integer) FROM PUBLIC;
GRANT ALL ON FUNCTION public.platform_client_fact_record_failures(p_tenant text, p_consumer text, p_failures json, p_max_rejections integer) TO factline_tenant;

REVOKE ALL ON FUNCTION public.platform_client_fact_record_streams(p_tenant text, p_consumer text, p_streams json, p_limit integer) FROM PUBLIC;
GRANT ALL ON FUNCTION public.platform_client_fact_record_streams(p_tenant text, p_consumer text, p_streams json, p_limit integer) TO factline_tenant;

REVOKE ALL ON FUNCTION public.platform_client_fact_relay_step(p_tenant text, p_holder text, p_lease_ms integer, p_limit integer, p_max_bytes integer, p_exported text[], p_failed text[], p_codes text[], p_delays_ms integer[]) FROM PUBLIC;
GRANT ALL ON FUNCTION public.platform_client_fact_relay_step(p_tenant text, p_holder text, p_lease_ms integer, p_limit integer, p_max_bytes integer, p_exported text[], p_failed text[], p_codes text[], p_delays_ms integer[]) TO factline_tenant;

REVOKE ALL ON FUNCTION public.platform_client_fact_repeat(p_tenant text, p_fact text, p_domain text, p_stream text, p_type text, p_content text, p_closing text) FROM PUBLIC;
GRANT ALL ON FUNCTION public.platform_client_fact_repeat(p_tenant text, p_fact text, p_domain text, p_stream text, p_type text, p_content text, p_closing text) TO factline_tenant;

REVOKE ALL ON FUNCTION public.platform_client_fact_unheld(p_tenant text, p_consumer text, p_facts text[], p_digests text[]) FROM PUBLIC;
GRANT ALL ON FUNCTION public.platform_client_fact_unheld(p_tenant text, p_consumer text, p_facts text[], p_digests text[]) TO factline_tenant;

REVOKE ALL ON FUNCTION public.platform_fact_advance_dispatch(p_tenant text, p_results json) FROM PUBLIC;
GRANT ALL ON FUNCTION public.platform_fact_advance_dispatch(p_tenant text, p_results json) TO factline_tenant;

REVOKE ALL ON FUNCTION public.platform_fact_after(p_tenant text, p_consumer text, p_domain text, p_stream text, p_version bigint) FROM PUBLIC;
GRANT ALL ON FUNCTION public.platform_fact_after(p_tenant text, p_consumer text, p_domain text, p_stream text, p_version bigint) TO factline_tenant;

REVOKE ALL ON FUNCTION public.platform_fact_amend_registry(p_action text, p_target jsonb, p_actor text, p_reason text) FROM PUBLIC;
GRANT ALL ON FUNCTION public.platform_fact_amend_registry(p_action text, p_target jsonb, p_actor text, p_reason text) TO factline_system;

REVOKE ALL ON FUNCTION public.platform_fact_audit_tenants(p_at timestamp with time zone, p_id uuid, p_limit integer) FROM PUBLIC;
GRANT ALL ON FUNCTION public.platform_fact_audit_tenants(p_at timestamp with time zone, p_id uuid, p_limit integer) TO factline_system;

REVOKE ALL ON FUNCTION public.platform_fact_claim_dispatch(p_tenant text, p_lease_ms integer, p_page integer, p_limit integer) FROM PUBLIC;
GRANT ALL ON FUNCTION public.platform_fact_claim_dispatch(p_tenant text, p_lease_ms integer, p_page integer, p_limit integer) TO factline_tenant;

REVOKE ALL ON FUNCTION public.platform_fact_due_checkpoints(p_limit integer, p_idle interval, p_idle_limit integer) FROM PUBLIC;
GRANT ALL ON FUNCTION public.platform_fact_due_checkpoints(p_limit integer, p_idle interval, p_idle_limit integer) TO factline_system;

REVOKE ALL ON FUNCTION public.platform_fact_find(p_part text, p_tenants text[], p_id text) FROM PUBLIC;
GRANT ALL ON FUNCTION public.platform_fact_find(p_part text, p_tenants text[], p_id text) TO factline_system;

REVOKE ALL ON FUNCTION public.platform_fact_gauges(OUT outbox_dead_letters bigint, OUT oldest_unexported double precision, OUT oldest_undispatched double precision, OUT inbox_dead_letters bigint, OUT oldest_unapplied double precision, OUT quarantined bigint) FROM PUBLIC;
GRANT ALL ON FUNCTION public.platform_fact_gauges(OUT outbox_dead_letters bigint, OUT oldest_unexported double precision, OUT oldest_undispatched double precision, OUT inbox_dead_letters bigint, OUT oldest_unapplied double precision, OUT quarantined bigint) TO factline_system;

REVOKE ALL ON PROCEDURE public.platform_fact_grant(IN p_function regproc, IN p_role regrole, IN p_pin_plans boolean) FROM PUBLIC;

REVOKE ALL ON FUNCTION public.platform_fact_intake(p_tenant text, p_facts text[], p_digests text[], p_domains text[], p_streams text[], p_types text[], p_previous bigint[], p_versions bigint[], p_submissions text[]) FROM PUBLIC;
GRANT ALL ON FUNCTION public.platform_fact_intake(p_tenant text, p_facts text[], p_digests text[], p_domains text[], p_streams text[], p_types text[], p_previous bigint[], p_versions bigint[], p_submissions text[]) TO factline_tenant;

REVOKE ALL ON PROCEDURE public.platform_fact_isolate(IN p_table regclass) FROM PUBLIC;

REVOKE ALL ON FUNCTION public.platform_fact_known_tenants() FROM PUBLIC;
GRANT ALL ON FUNCTION public.platform_fact_known_tenants() TO factline_system;

REVOKE ALL ON FUNCTION public.platform_fact_lookup(p_tenant text, p_consumer text, p_facts text[], p_max_bytes integer) FROM PUBLIC;
GRANT ALL ON FUNCTION public.platform_fact_lookup(p_tenant text, p_consumer text, p_facts text[], p_max_bytes integer) TO factline_tenant;

REVOKE ALL ON FUNCTION public.platform_fact_read_streams(p_tenant text, p_consumer text, p_domains text[], p_streams text[], p_versions bigint[], p_limit integer, p_total integer, p_any_type boolean) FROM PUBLIC;
GRANT ALL ON FUNCTION public.platform_fact_read_streams(p_tenant text, p_consumer text, p_domains text[], p_streams text[], p_versions bigint[], p_limit integer, p_total integer, p_any_type boolean) TO factline_tenant;

REVOKE ALL ON FUNCTION public.platform_fact_reading(p_tenant text, p_consumer text, OUT source_domain text, OUT sees_all boolean, OUT replay_allowed boolean, OUT start bigint, OUT head bigint, OUT dispatched bigint, OUT confirmed bigint) FROM PUBLIC;
GRANT ALL ON FUNCTION public.platform_fact_reading(p_tenant text, p_consumer text, OUT source_domain text, OUT sees_all boolean, OUT replay_allowed boolean, OUT start bigint, OUT head bigint, OUT dispatched bigint, OUT confirmed bigint) TO factline_tenant;

REVOKE ALL ON FUNCTION public.platform_fact_references(p_tenant text, p_consumer text, p_from bigint, p_through bigint) FROM PUBLIC;
GRANT ALL ON FUNCTION public.platform_fact_references(p_tenant text, p_consumer text, p_from bigint, p_through bigint) TO factline_tenant;

REVOKE ALL ON FUNCTION public.platform_fact_register(p_registry jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION public.platform_fact_register(p_registry jsonb) TO factline_system;

REVOKE ALL ON FUNCTION public.platform_fact_register_consumer(p_entry jsonb) FROM PUBLIC;

REVOKE ALL ON FUNCTION public.platform_fact_subscription_counts() FROM PUBLIC;
GRANT ALL ON FUNCTION public.platform_fact_subscription_counts() TO factline_system;

REVOKE ALL ON FUNCTION public.platform_fact_subscriptions() FROM PUBLIC;
GRANT ALL ON FUNCTION public.platform_fact_subscriptions() TO factline_system;

REVOKE ALL ON FUNCTION public.platform_fact_tenant_counts() FROM PUBLIC;
GRANT ALL ON FUNCTION public.platform_fact_tenant_counts() TO factline_system;

REVOKE ALL ON FUNCTION public.platform_fact_undispatched_tenants() FROM PUBLIC;
GRANT ALL ON FUNCTION public.platform_fact_undispatched_tenants() TO factline_system;

GRANT SELECT,INSERT ON TABLE public.effects TO factline_tenant;

GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.platform_client_fact_attempt TO factline_tenant;

GRANT SELECT,INSERT,UPDATE ON TABLE public.platform_client_fact_confirmation TO factline_tenant;

GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.platform_client_fact_dead_letter TO factline_tenant;

GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.platform_client_fact_gap TO factline_tenant;

GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.platform_client_fact_outbox TO factline_tenant;

GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.platform_client_fact_processed TO factline_tenant;

GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.platform_client_fact_relay TO factline_tenant;

GRANT SELECT,INSERT,UPDATE ON TABLE public.platform_client_fact_stream TO factline_tenant;

GRANT SELECT,INSERT,UPDATE ON TABLE public.platform_client_fact_watermark TO factline_tenant;

GRANT SELECT,INSERT ON TABLE public.platform_fact TO factline_tenant;

GRANT UPDATE(submission) ON TABLE public.platform_fact TO factline_tenant;

GRANT SELECT,INSERT ON TABLE public.platform_fact_audit TO factline_tenant;
GRANT SELECT,INSERT ON TABLE public.platform_fact_audit TO factline_system;

GRANT SELECT ON TABLE public.platform_fact_consumer TO factline_tenant;
GRANT SELECT ON TABLE public.platform_fact_consumer TO factline_system;

GRANT SELECT ON TABLE public.platform_fact_identity TO factline_tenant;

GRANT SELECT,INSERT,UPDATE ON TABLE public.platform_fact_log TO factline_tenant;

GRANT SELECT,INSERT,DELETE ON TABLE public.platform_fact_quarantine TO factline_system;

GRANT SELECT ON TABLE public.platform_fact_registry TO factline_tenant;
GRANT SELECT ON TABLE public.platform_fact_registry TO factline_system;

GRANT SELECT ON TABLE public.platform_fact_scope TO factline_tenant;
GRANT SELECT ON TABLE public.platform_fact_scope TO factline_system;

GRANT SELECT,INSERT,UPDATE ON TABLE public.platform_fact_subscription TO factline_tenant;

GRANT SELECT ON TABLE public.platform_fact_tenant TO factline_tenant;

GRANT SELECT ON TABLE public.platform_fact_type TO factline_tenant;
GRANT SELECT ON TABLE public.platform_fact_type TO factline_system;
