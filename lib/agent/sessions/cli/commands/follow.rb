# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      module Commands
        # @api private
        class Follow < Command
          LAST_TURNS = 2

          command "follow ID", "print a session's last turns, and then each new one", operand_values: %w[latest]
          include Filters
          option "--full", "Add thinking, tool output and injected context"
          option "--last N", "Begin with the last N turns (#{LAST_TURNS} by default)"
          option "--json", "Output a line of JSON for each message"
          example "latest", "watch the newest session until Ctrl-C"
          example "--here", "this repository's newest session, and each one that begins there"
          example "6bb4d3b4 --last 0 --json", "only what is new, for a program"

          private

          def run(id = nil, *operands)
            refuse(operands)
            @turns = number(:last) || LAST_TURNS
            @newer = NewerSessions.new(filters) if id.nil? && (options[:here] || options[:project])
            session = with_meter { @newer ? latest : Sessions.find(required(id), on_trouble:, **filters) }
            report_troubles
            following = session ? [session, @turns] : [first_to_begin, nil]
            following = follow(*following) while following
          end

          def latest
            Sessions.find("latest", on_trouble:, **filters)
          rescue SessionNotFound
            nil
          end

          def first_to_begin
            note("no session here yet; waiting for one")
            sleep Tail::PAUSE until (session = @newer.take)
            session
          end

          # Returns what to follow next, and how many of its turns to begin with; +nil+ turns are all.
          def follow(session, turns)
            reader = Sessions.read(session)
            from = turns ? reader.span_of_last(turns).begin : 0
            introduce(session)
            catch(:rewritten) { return [follow_until_newer(reader, from), nil] }
            options[:json] ? say(uid: session.uid, reset: true) : note("the log was rewritten; here is its end again")
            [session.listed_again || session, @turns]
          end

          def follow_until_newer(reader, from)
            told = 0
            newer = nil
            Tail.open(reader, nil, stays: true, view: (view(from) unless options[:json])) do |tail|
              loop do
                tail.poll(-> { throw :rewritten }) { |item, index| print_item(item, index, from, reader.session.uid) }
                out.flush
                raise Errno::EPIPE if out.closed?

                told = warn_of(reader.warnings, told)
                return newer if newer

                tail.wait unless (newer = @newer&.take)
              end
            end
          end

          def view(from)
            { full: options.key?(:full), colour: out.colour?, width: out.width, wrap: out.interactive?, from:, to: nil,
              focus: nil }
          end

          def introduce(session)
            return if options[:json]

            title = out.paint(Text.snippet(session.title || "(untitled)", out.width), :bold)
            out.stream(*("" if @has_begun), title, out.paint(Text.line(session.uid), :dim))
            @has_begun = true
          end

          def print_item(item, index, from, uid)
            return item.empty? || out.stream(item) if item.is_a?(String)

            say(uid:, index:, **item.as_json) if index >= from
          end

          def say(**row) = out.stream(Text.json_line(JsonShape.plain(row)))

          # Returns how many have now been told.
          def warn_of(warnings, told)
            err.puts(Text.some(warnings.drop(told), WARNINGS_SHOWN).map { |text| "warning: #{Text.line(text)}" })
            warnings.size
          end
        end
      end
    end
  end
end
