# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      module Commands
        # @api private
        class Prompts < Command
          command "prompts", "what you typed, by day and project"
          include Filters
          option "--limit N", "Only the latest N"
          row_options
          pager_option
          example "--since monday", "a stand-up"
          example "--here --limit 20", "the last things that you asked in this repository"

          COLUMNS = %w[uid index at project_path text].freeze
          TEXT_MARGIN = " " * 11

          private

          def run(*operands)
            refuse(operands)
            prompts = with_meter { |meter| Sessions.prompts(limit:, **filters, progress: meter.progress, on_trouble:) }
            rows_wanted? ? print_rows(prompts, COLUMNS) : print_days(prompts)
            report_nothing("no prompts found") if prompts.empty? && limit != 0
            report_troubles ? 1 : 0
          end

          def print_days(prompts)
            days = prompts.group_by { |prompt| (prompt.at || prompt.session.updated_at).getlocal.strftime("%A %F") }
            return if days.empty?

            paged do
              days.each_with_index do |(day, own), place|
                projects = own.group_by(&:project_path).map { |path, some| project(path, some) }
                out.stream([*("" if place.positive?), out.paint(day, :bold)], projects)
              end
            end
          end

          def project(path, prompts)
            sessions = prompts.chunk_while { |one, other| one.uid == other.uid }.map do |run|
              ["    #{out.paint(out.fitted(Text.line(run.first.uid), 4, :middle), :dim)}", run.map { lines_of(_1) }]
            end
            ["  #{out.paint(out.fitted(out.path(path || "(no project)"), 2, :start), :cyan)}", sessions]
          end

          def lines_of(prompt)
            lines = Text.block(prompt.text).strip.lines(chomp: true)
            lines = lines.flat_map { |line| Columns.fold(line, out.width - TEXT_MARGIN.size, 0) } if out.interactive?
            time = prompt.at&.getlocal&.strftime("%H:%M") || "--:--"
            ["    #{out.paint(time, :green)}  #{lines.first}", lines.drop(1).map { |line| (TEXT_MARGIN + line).rstrip }]
          end
        end
      end
    end
  end
end
