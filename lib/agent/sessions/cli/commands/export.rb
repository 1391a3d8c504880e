# frozen_string_literal: true

require_relative "../pricing"

module Agent
  module Sessions
    class CLI
      module Commands
        # @api private
        class Export < Command
          command "export ID", "write a session to share, with secrets redacted", operand_values: %w[latest]
          option "--format FORMAT", "markdown (default), html, json or jsonl", values: Sessions::Export::FORMATS
          option "--output FILE", "Write FILE, whose extension picks the format", short: "-o", values: :file
          option "--force", "Replace FILE if it exists"
          option "--thinking", "Add the model's thinking"
          option "--subagents", "Add the conversations of its subagents"
          option "--images", "Embed images in place of their placeholders"
          option "--context", "Add system messages and injected context"
          option "--anonymize", "Hide the home folder, the user name and e-mail addresses"
          option "--redact PATTERN", "Also hide what this regular expression matches; repeatable", repeatable: true
          option "--no-redact", "Leave secrets in"
          option "--no-tools", "Leave out tool calls and their results", newer: true
          option "--last N", "Only the last N turns"
          option "--all", "In place of ID: every session that fits, with its subagents, as JSONL", newer: true
          include Filters
          include Pricing
          example "latest", "Markdown on standard output"
          example "latest --here -o session.html", "one page, of the newest session in this repository"
          example "6bb4d3b4 --anonymize --redact 'acme-\\w+'", "hide more than secrets"
          example "latest --no-tools --last 5", "a short context to hand to another agent"
          example "latest --format jsonl --subagents", "a row for each message, for jq or DuckDB"
          example "--all --since 30d -o history.jsonl", "the same for every session of the last 30 days"

          # Standard output, as an export writes to it.
          Stream = Data.define(:out, :meter) do
            def write(text) = meter.aside { out.stream(text) }
          end

          private

          def run(id = nil, *operands)
            refuse(operands)
            raise Mistake, "use either an ID or --all" if id && options[:all]

            report = with_meter { |meter| export(id, to: target(meter), force: options.key?(:force), **settings) }
            out.flush
            incomplete = report_troubles(report.troubles)
            err.puts(summary(report.redactions))
            incomplete ? 1 : 0
          end

          def export(id, **arguments)
            return Sessions.export_all(on_trouble:, **arguments, **filters) if options[:all]

            Sessions.export(Sessions.find(required(id), on_trouble:, **filters), **arguments)
          end

          def target(meter) = options[:output] && options[:output] != "-" ? options[:output] : Stream.new(out, meter)

          def settings
            { **options.slice(:format, :anonymize, :thinking, :subagents, :images, :context),
              redact: !options[:no_redact], patterns: options.fetch(:redact, []), env:, tools: !options[:no_tools],
              last: number(:last), prices: options[:prices] }
          end

          def summary(redactions)
            counts = redactions.map { |kind, count| "#{Text.number(count)} #{kind}" }
            caution = options[:no_redact] ? "secrets were left in" : "best effort: read it before you share it"
            "redacted: #{counts.empty? ? "nothing" : counts.join(", ")} (#{caution})"
          end
        end
      end
    end
  end
end
