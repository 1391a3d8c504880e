# frozen_string_literal: true

module Agent
  module Sessions
    module MCP
      module Tools
        # @api private
        class Usage < Tool
          KEYS = %w[agent model project session day week month].freeze
          ELSEWHERE = "(outside this repository)"

          tool "usage", <<~TEXT
            Total the tokens that coding agents used, and estimate their cost in US dollars at list prices, which a
            subscription does not pay. The token buckets are disjoint. Rows are by time, else the most tokens first.
          TEXT
          takes :by, :array, "What to group by", items: { type: "string", enum: KEYS }, default: %w[agent]
          takes_filters
          takes_pages 50

          private

          def answer
            report = Sessions.usage(by: given[:by], **filters)
            page.call(report.troubles)
            page.note("Usage of #{scope}, in #{report.rows.size} rows. The total of them all: " \
                      "#{JSON.generate(figures(report.sessions, report.total, report.estimate).compact)}")
            note_gaps(report)
            fill(report.ranked) { |row| { **labels(row), **figures(row.sessions, row.usage, row.estimate) } }
          end

          def note_gaps(report)
            unless report.estimate.complete?
              page.note("unpriced_tokens have no known price, and are missing from the estimate.")
            end
            silent = report.without_tokens.values.sum(&:first)
            page.note("Sessions that record no tokens, and are not counted: #{silent}.") if silent.positive?
          end

          def figures(sessions, usage, estimate)
            { sessions:, **usage.to_h.except(:cost), estimated_cost: estimate.cost&.round(4),
              **estimate.to_h.slice(:unpriced_tokens, :unpriced_searches).transform_values(&:nonzero?) }
          end

          def labels(row)
            session = row.session
            shield = session ? shields.for(session) : (@rules_alone ||= Shield.new)
            labels = row.labels.transform_values { |label| shield.short(label) }
            labels[:project] = ELSEWHERE unless covers?(row.group[:project])
            return labels unless session

            labels.merge(in_scope?(session) ? { title: shield.heading(session)[:title] } : { session: ELSEWHERE })
          end
        end
      end
    end
  end
end
