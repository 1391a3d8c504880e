# frozen_string_literal: true

require_relative "../query"

module Agent
  module Sessions
    module MCP
      module Tools
        # @api private
        class SearchSessions < Tool
          HITS_SHOWN = 3

          tool "search_sessions", <<~TEXT
            Search past conversations with coding agents (Claude Code, Codex, Gemini CLI and others), to learn how
            something was fixed, decided or tried before. Gives the sessions that hold every word, newest first, each
            with its best #{HITS_SHOWN} hits. Then call read_session with the session's id and a hit's index as `around`.
            Matching is literal, so use a few distinctive words, an identifier or an error message, not a question.
          TEXT
          takes :query, :string, "Words that a session must all hold, in any case. Put a phrase in double quotes.",
                required: true
          takes :in, :array, "Where to look. tools is calls and their output; context is what the agent injected.",
                items: { type: "string", enum: Search::PLACES.map(&:to_s) }, default: %w[prompts replies tools]
          takes :id, :string, "Give every hit in this one session, in order"
          takes_filters
          takes_pages 10

          private

          def answer
            @query = Query.new(given[:query], places)
            return within(scope.find(given[:id], page)) if given[:id]

            page.note("Sessions of #{scope} that match in #{places.join(", ")}, newest first. " \
                      "Where hit_count is over #{HITS_SHOWN}, add the session's id to this call for all its hits.")
            found = candidates.lazy.map { |session, indexes| [session, hits(session, indexes)] }
            fill(found.reject { |_, hits| hits.empty? }) { |session, hits| session_row(session, hits) }
          end

          def within(session)
            raise Refusal, "That log is in no store, so it can be read but not searched." unless session.found_in

            _, indexes = candidates.find do |candidate, _|
              [candidate.uid, candidate.path] == [session.uid, session.path]
            end
            found = indexes ? hits(session, indexes) : []
            page.note("The session has #{found.size} hits in #{places.join(", ")}.")
            fill(found) { |hit| hit_row(hit) }
          end

          def places = given[:in].uniq.map(&:to_sym)

          # Each session with the indexes of the messages that match before redaction. The search runs to its end, and
          # always in tools, which has it parse every line: else the damage that it reports would depend on the query.
          def candidates
            matches = Sessions.search(@query.terms, ignore_case: true, in: places | [:tools], indexed: true,
                                                    on_trouble: page, **filters)
            found = {}
            matches.each do |match|
              (found[[match.uid, match.session.path]] ||= [match.session, Set.new]).last << match.index
            end
            found.values.select { |session, _| in_scope?(session) }
          end

          def hits(session, indexes) = @query.hits(Sessions.read(session), indexes, shields.for(session))

          def session_row(session, hits)
            best = hits.min_by(HITS_SHOWN) do |hit|
              [-hit.terms.size, Search::DEFAULT_PLACES.include?(hit.place) ? 0 : 1, hit.index]
            end
            { **shields.for(session).heading(session), updated_at: stamp(session.updated_at), hit_count: hits.size,
                                                       hits: best.map { |hit| hit_row(hit) } }
          end

          def hit_row(hit) = { index: hit.index, at: stamp(hit.at), in: hit.place, excerpt: hit.excerpt }.compact
        end
      end
    end
  end
end
